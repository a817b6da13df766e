"""A variant's section of the manifest, in a form that is stored and compared for years.

A default is written out, so that a later change of it shows. One that is empty, 0, false or null is
left out, and so must be the default of any key that is added from now on: an absent key means what
leakline did before it had that key. Each value has one spelling, and no mapping's order has a
meaning, as a database may not keep it.
"""

import itertools
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue

from leakline.comparison.spelling import ABSENT_CHECK_RUNS, distinct, level, number
from leakline.errors import storable
from leakline.manifest.arithmetic import sized
from leakline.manifest.attacks import Attack
from leakline.manifest.drive import Drive
from leakline.manifest.ppa import Ppa
from leakline.manifest.scalars import hex_digits, parse_integer
from leakline.manifest.schema import LeakageTest, Value, VariantSpec, Waiver
from leakline.manifest.section import Section
from leakline.manifest.simulated import Simulated
from leakline.manifest.steps import Step

__all__ = ["define"]

_Json = dict[str, Any]
_SLICE = re.compile(r"(\w+)\[(\d{1,9})(?::(\d{1,9}))?\]")
_USUAL_WEIGHTS = {("rtl", "unit"), ("mapped", "load")}


def define(
    spec: VariantSpec, top: str | None = None, digests: Mapping[str, str] = {}
) -> dict[str, JsonValue]:
    """``top`` is the module that was built. It is kept if only a core file names it.

    ``digests`` are of the Liberty and SDC files, by the keys that name them.
    """
    values = spec.values
    written = _keys(
        spec,
        extends=None,
        srams=distinct(spec.srams),
        values={name: _keys(value) for name, value in values.items()},
        drive=None if spec.spike else _drive(spec.drive),
        spike=spec.spike and _keys(spec.spike),
        ppa=_ppa(spec.ppa) or None,
        vhdl=_keys(spec.vhdl) or None,
        firmware=spec.firmware and _keys(spec.firmware),
        vectors=distinct(_data(vector, values) for vector in spec.vectors),
        check_runs=None if spec.check_runs == ABSENT_CHECK_RUNS else spec.check_runs,
        leakage={name: _test(test, values) for name, test in spec.leakage.items()},
        attacks={name: _attack(attack, values) for name, attack in spec.attacks.items()},
        waivers=distinct(entry for waiver in spec.waivers for entry in _waivers(waiver)),
    )
    if top and not spec.top:
        written["toplevel"] = top
    if digests:
        written["digests"] = dict(digests)
    return {key: _storable(value) for key, value in written.items()}


def _keys(section: Section, **respelled: object) -> _Json:
    fields = type(section).model_fields
    return {
        key: value
        for key, value in (section.model_dump(mode="json") | respelled).items()
        if value is not None and not (value in (False, [], {}) and fields[key].default == value)
    }


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    if isinstance(value, str):
        return storable(value)
    return number(value) if isinstance(value, float) else value


def _ppa(ppa: Ppa) -> _Json:
    """The views are a list, as the first gives the plain metrics."""
    views = [
        {"name": name, **_keys(view, mhz=f"{view.mhz.normalize():f}")}
        for name, view in ppa.views.items()
    ]
    return _keys(
        ppa,
        views=views or None,
        black_boxes=distinct(ppa.black_boxes),
        latches=distinct(ppa.latches),
    )


def _drive(drive: Drive) -> _Json:
    return _keys(
        drive,
        clock=[[port, f"{period.normalize():f}"] for port, period in drive.clocks.items()] or None,
        reset=_ports(drive.reset),
        tie=_ports(drive.tie),
        trap=_ports(drive.trap),
        random=distinct(drive.random),
        registers=drive.registers and _keys(drive.registers),
        setup=_steps(drive.setup),
        steps=_steps(drive.steps),
        buses=[_keys(bus) for bus in drive.buses],
        retire=[_keys(port, valid=_ports(port.levels)) for port in drive.retire],
    )


def _steps(steps: list[Step]) -> list[_Json]:
    return [_step(step) for step in steps]


def _step(step: Step) -> _Json:
    def words(handshake: Mapping[str, list[str]] | None) -> _Json | None:
        if handshake is None:
            return None
        return {port: list(map(level, texts)) for port, texts in handshake.items()}

    return _keys(
        step,
        write=_transfers(step.write),
        fetch=_transfers(step.fetch),
        poll=step.poll and {level(register): level(text) for register, text in step.poll.items()},
        mask=step.mask and level(step.mask),
        set=step.set and _ports(step.set),
        wait=step.wait and {port: level(text) for port, text in step.wait.items()},
        read=step.read and _ports(step.read),
        send=words(step.send),
        receive=words(step.receive),
        together=step.together and [_steps(branch) for branch in step.together],
        steps=step.steps and _steps(step.steps),
    )


def _transfers(transfers: Mapping[str, list[str]] | None) -> list[list[object]] | None:
    """In order, and with a constant's size, which decides its strobes."""

    def word(text: str) -> str:
        return f"{literal[0]}'{level(text)}" if (literal := sized(text)) else level(text)

    pairs = (transfers or {}).items()
    return [[level(register), list(map(word, texts))] for register, texts in pairs] or None


def _ports(assignment: Mapping[str, str]) -> dict[str, str] | list[list[str]]:
    """A list of pairs if two may share a bit, as the later one then wins."""
    pairs = [["".join(port.split()), level(text)] for port, text in assignment.items()]
    ports = sorted((port for port, _ in pairs), key=_position)
    ordered = any(itertools.starmap(_overlap, itertools.pairwise(ports)))
    return pairs if ordered else dict(pairs)


def _position(port: str) -> tuple[str, int]:
    """In this order, if any two overlap then two neighbours do."""
    found = _SLICE.fullmatch(port)
    return _root(port), min(_ends(found)) if found else -1


def _root(port: str) -> str:
    """VHDL has no case, and indexes with parentheses."""
    return re.split(r"[.(\[]", port)[0].lower()


def _ends(found: re.Match[str]) -> tuple[int, int]:
    return int(found[2]), int(found[3] or found[2])


def _overlap(one: str, other: str) -> bool:
    if _root(one) != _root(other) or (one.isidentifier() and other.isidentifier()):
        return False
    a, b = _SLICE.fullmatch(one), _SLICE.fullmatch(other)
    return not (a and b) or (min(_ends(a)) <= max(_ends(b)) and min(_ends(b)) <= max(_ends(a)))


def _data(assignment: Mapping[str, str], values: Mapping[str, Value]) -> dict[str, str]:
    return {name: _datum(text, values.get(name)) for name, text in assignment.items()}


def _datum(text: str, value: Value | None) -> str:
    if value is None:
        return text
    if value.bytes is not None:
        return hex_digits(text)
    return text if (integer := parse_integer(text)) is None else hex(integer)


def _test(test: LeakageTest, values: Mapping[str, Value]) -> _Json:
    spans = [{"cycles": list(span)} for window in test.exclude for span in window.cycles or ()]
    marked = [{"from": w.from_, "to": w.to} for w in test.exclude if w.cycles is None]
    return _keys(
        test,
        fixed=distinct(_data(assignment, values) for assignment in _experiments(test)),
        constant=_data(test.constant, values),
        scope=distinct(test.scope),
        exclude=distinct([*spans, *marked]),
        hold=_ports(test.hold),
        **_engine(test),
    )


def _engine(keys: Simulated) -> _Json:
    """Without what the other keys imply."""
    netlist = keys.netlist or ("mapped" if keys.from_library else "rtl")
    return {
        "engine": "netlist" if keys.on_netlist and keys.model == "toggles" else None,
        "netlist": None if netlist == "rtl" else posixpath.normpath(netlist),
        "delays": None if keys.delays == "unit" else keys.delays,
        "weights": None if (netlist, keys.weights) in _USUAL_WEIGHTS else keys.weights,
    }


def _experiments(test: LeakageTest) -> list[dict[str, str]]:
    if isinstance(test.fixed, list):
        return test.fixed
    count = min((len(each) for each in test.fixed.values() if isinstance(each, list)), default=1)
    return [
        {name: each[n] if isinstance(each, list) else each for name, each in test.fixed.items()}
        for n in range(count)
    ]


def _attack(attack: Attack, values: Mapping[str, Value]) -> _Json:
    return _keys(
        attack,
        key=attack.key and _datum(attack.key, values.get(attack.secret)),
        subkey=attack.subkey and attack.subkey.lower(),
        fixed=_data(attack.fixed, values),
        constant=_data(attack.constant, values),
        scope=distinct(attack.scope),
        model=None if attack.model == "toggles" else attack.model,
        **_engine(attack),
    )


def _waivers(waiver: Waiver) -> list[_Json]:
    """One for each signal or module."""
    terms = _keys(waiver, signal=None, module=None)
    places = (("signal", waiver.signal), ("module", waiver.module))
    return [{kind: pattern, **terms} for kind, patterns in places for pattern in patterns]

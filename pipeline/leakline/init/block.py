"""Guesses for a block that is driven through ports of its own, the likeliest first."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from leakline.init import algorithms, fixtures
from leakline.init.algorithms import Algorithm, Use
from leakline.init.draft import Draft, Step, Value
from leakline.init.protocol import Manner, Protocol, endings, handshake, start_orders
from leakline.init.roles import Roles, assign
from leakline.init.shares import Operand, group
from leakline.init.signals import Interface, Signal

__all__ = ["Guess", "guesses"]

_SEEDING_CYCLES = 64
_ARITHMETIC = {"none": (), "in": (True,), "out": (False,), "both": (True, False)}


@dataclass(frozen=True)
class _Reading:
    """Which of the data ports are operands, and which randomness."""

    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    random: tuple[Signal, ...]

    @property
    def shares(self) -> int:
        return max((operand.shares for operand in self.inputs), default=1)


@dataclass(frozen=True)
class Guess:
    roles: Roles
    reading: _Reading
    algorithm: Algorithm | None
    manner: Manner
    modes: tuple[int, ...]
    interleaved: bool = False
    arithmetic: str = "none"
    other_polarity: bool = False

    @property
    def open_layouts(self) -> set[str]:
        """The inputs for which the ports do not tell where each share is."""
        return {use.name for use in self._uses()[0] if use.operand.layout_is_open}

    def later(self, cycles: int) -> "Guess":
        """With so many cycles before the result is read."""
        return replace(self, manner=replace(self.manner, delay=cycles))

    def draft(self) -> Draft:
        roles, reading, manner = self.roles, self.reading, self.manner
        inputs, outputs, seeds = self._uses()
        protocol = Protocol(roles, manner)
        modes = dict(zip(roles.modes, self.modes, strict=True))
        used = {use.operand for use in inputs}
        modes |= {port: 0 for each in reading.inputs if each not in used for port in each.ports}
        raised = {signal for starts in manner.starts for signal in starts}
        ties = {signal: signal.off for signal in roles.starts if signal not in raised}
        readies = (each.ready for each in roles.receives if each != protocol.receiver(outputs))
        ties |= {ready: ready.on for ready in readies if ready}
        draft = fixtures.draft(roles, ties | modes, reading.random, self.other_polarity)
        draft.inputs, draft.outputs = self._values(inputs), self._values(outputs)
        draft.seeds = {use.name: Value(use.width, 1, (("random", True),)) for use in seeds}
        draft.reference = self.algorithm.name if self.algorithm else None
        draft.timed = manner.ending is None and bool(roles.clocks)
        draft.doubtful_shares = any(each.shares > 1 and not each.named for each in used)
        if seeds and roles.seeding:
            wires: dict[str, object] = {use.operand.ports[0].name: use.name for use in seeds}
            setup: list[Step] = [{"send": wires | handshake(roles.seeding)}]
            draft.drive["setup"] = [*setup, {"cycles": _SEEDING_CYCLES}]
            draft.guessed["seed"] = ", ".join(wires)
        elif draft.masked and any(port.has(("entropy", "edn", "seed")) for port in reading.random):
            draft.drive["warmup"] = 1  # Such a generator is often seeded by its first use.
        draft.drive["steps"] = protocol.steps(inputs, outputs) or [{"cycles": 1}]
        self._describe(draft, inputs, outputs, modes)
        return draft

    def _uses(self) -> tuple[Sequence[Use], Sequence[Use], Sequence[Use]]:
        seeds = [Operand(seed.words, (seed,)) for seed in self.roles.seeds]
        if self.algorithm:
            return self.algorithm.inputs, [self.algorithm.output], _named(seeds)
        uses = _named([*self.reading.inputs, *self.reading.outputs, *seeds])
        first, second = len(self.reading.inputs), len(uses) - len(seeds)
        return uses[:first], uses[first:second], uses[second:]

    def _values(self, uses: Sequence[Use]) -> dict[str, Value]:
        values = {}
        for use in uses:
            operand, keys = use.operand, list[tuple[str, object]]()
            if self.manner.little:
                keys.append(("endian", "little"))
            if self.interleaved and operand.packed:
                keys.append(("layout", "interleaved"))
            if operand.shares > 1 and operand.ports[0].is_input in _ARITHMETIC[self.arithmetic]:
                keys.append(("sharing", "arithmetic"))
            in_turn = self.manner.shares_in_turn if use.name == "key" else 0
            values[use.name] = Value(use.width, in_turn or operand.shares, tuple(keys))
        return values

    def _describe(
        self, draft: Draft, inputs: Sequence[Use], outputs: Sequence[Use], modes: dict[Signal, int]
    ) -> None:
        def listed(uses: Sequence[Use], values: dict[str, Value]) -> str:
            texts = []
            for use in uses:
                shares, ports = values[use.name].shares, [port.name for port in use.operand.ports]
                text = use.name + f" in {shares} shares" * (shares > 1)
                texts.append(text + f" on {', '.join(ports)}" * (ports != [use.name]))
            return "; ".join(texts) or "none found"

        roles, ending = self.roles, self.manner.ending
        starts = [each.valid for each in roles.sends] + [s for g in self.manner.starts for s in g]
        draft.guessed["inputs"] = listed(inputs, draft.inputs)
        draft.guessed["outputs"] = listed(outputs, draft.outputs)
        if starts or roles.enables:
            draft.guessed["start"] = ", ".join(port.name for port in (*roles.enables, *starts))
        if roles.clocks:
            cycles = f"after {self.manner.delay} cycle{'s' * (self.manner.delay != 1)}"
            draft.guessed["end"] = f"{ending.signal.name} is {ending.level}" if ending else cycles
        if addresses := [port.name for port in modes if port.has(("addr", "address"))]:
            draft.confirm.append(
                f"whether {addresses[0]} selects registers. If so, give each write a set step"
            )
        if modes:
            names = ", ".join(port.name for port in modes)
            draft.confirm.append(f"the levels of {names}. No other setting is tested")


def guesses(interface: Interface, with_reference: bool) -> Iterator[Guess]:
    """There is none ``with_reference`` unless the ports suggest one."""
    roles = assign(interface.signals)
    readings = _readings(interface, roles)
    first = readings[0]
    fitted = [(r, algorithms.suggest(interface.top, r.inputs, r.outputs)) for r in readings]
    meanings = [(r, found if with_reference else None) for r, found in fitted]
    if with_reference and not (meanings := [meaning for meaning in meanings if meaning[1]]):
        return
    algorithm, ends = meanings[0][1], endings(roles)
    serial = algorithm is not None and any(u.width > u.operand.width for u in algorithm.inputs)
    lone_key = algorithm is not None and algorithm.inputs[0].operand.shares < first.shares
    strobed = bool(roles.starts or roles.sends)
    timings = ["pulse", "hold", "ahead", "after"] if roles.starts else ["pulse", "hold"]
    pauses = [ending for ending in ends if ending.leaves or ending.signal.has(("key", "kvld"))]
    choices: dict[str, Sequence[Any]] = {
        "meaning": meanings,
        "interleaved": [False, True][: 1 + any(operand.packed for operand in first.inputs)],
        "arithmetic": list(_ARITHMETIC) if first.shares > 1 and not algorithm else ["none"],
        "little": [False, True][
            : 1 + bool(algorithm and algorithm.name.startswith(("aes", "sm4")))
        ],
        "shares_in_turn": [first.shares, 0] if lone_key and serial and roles.sends else [0],
        **{f"mode {port.name}": levels for port, levels in roles.modes.items()},
        "starts": start_orders(roles),
        "timing": timings if strobed else ["pulse"],
        "ending": [*ends, None] if roles.clocks else [None],
        "between": [*pauses[:2], None] if len(roles.starts) > 1 else [None],
        "delay": [0, 1] if ends else [0],
        "awaits_idle": [False, True][: 1 + bool(roles.idle)],
        "other_polarity": [False, True][: 1 + any(roles.resets.values())],
    }
    for chosen in _nearest_first(choices):
        reading, algorithm = chosen.pop("meaning")
        modes = tuple(chosen.pop(f"mode {port.name}") for port in roles.modes)
        own = {key: chosen.pop(key) for key in ("interleaved", "arithmetic", "other_polarity")}
        yield Guess(roles, reading, algorithm, Manner(**chosen), modes, **own)


def _nearest_first(choices: dict[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Every combination, by how many of its choices are not the first."""
    first = {key: options[0] for key, options in choices.items()}
    open_ = [key for key, options in choices.items() if len(options) > 1]
    for count in range(len(open_) + 1):
        for keys in itertools.combinations(open_, count):
            for others in itertools.product(*(choices[key][1:] for key in keys)):
                yield first | dict(zip(keys, others, strict=True))


def _readings(interface: Interface, roles: Roles) -> list[_Reading]:
    def read(perhaps: Sequence[Signal], shares: int | None, mixed: bool = False) -> _Reading:
        data = [signal for signal in (*roles.inputs, *roles.outputs) if signal not in perhaps]
        has_random = bool(roles.random or roles.seeds or perhaps)
        operands = group(data, replace(interface, shares=shares), has_random, mixed)
        inputs = tuple(operand for operand in operands if operand.ports[0].is_input)
        outputs = [operand for operand in operands if operand not in inputs]
        # Beside a result in shares, the others are flags and counts.
        shared = [operand for operand in outputs if operand.shares > 1]
        return _Reading(inputs, tuple(shared or outputs), (*roles.random, *perhaps))

    # Shares that are missed are held constant as public inputs, and then cannot leak.
    masked = [
        read(perhaps, interface.shares, mixed)
        for mixed in (True, False)
        for perhaps in (roles.perhaps_random, ())
    ]
    found = [reading for reading in masked if reading.shares > 1]
    # A name that says "share" is believed. Taking it back would report a leak that is none.
    if not any(operand.named for reading in found[-1:] for operand in reading.inputs):
        found.append(read((), 1))
    return list(dict.fromkeys(found))


def _named(operands: Sequence[Operand]) -> list[Use]:
    """An input and an output that are named alike get ``_in`` and ``_out``."""
    stems = [re.sub(r"_(?=\d)", "", "_".join(operand.words)) for operand in operands]
    names: list[str] = []
    for operand, stem in zip(operands, stems, strict=True):
        way = "_in" if operand.ports[0].is_input else "_out"
        name = ("x" * stem[0].isdecimal()) + stem + way * (stems.count(stem) > 1 or stem == "i")
        while name in names:
            name += "_"
        names.append(name)
    return [Use(name, each, each.width) for name, each in zip(names, operands, strict=True)]

"""From ``drive.cocotb`` to a program for ``bridge/player.h``."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from leakline.cocotb.files import AT, gather
from leakline.cocotb.process import CocotbHost, require_cocotb
from leakline.cocotb.rehearsal import REPORT, Rehearsal, Rehearse
from leakline.errors import InputError, some
from leakline.manifest.cocotb import Cocotb
from leakline.manifest.load import Variant
from leakline.manifest.scalars import literal_number
from leakline.manifest.schema import VariantSpec
from leakline.project.checkout import Checkout
from leakline.sim.port_types import PortType
from leakline.sim.program import NONE, Program, blob, words
from leakline.sim.session import Simulator
from leakline.sim.steps import WAIT_LIMIT
from leakline.sim.values import Layout, Slot
from leakline.sim.wiring import Wiring
from leakline.stages.sources import DATA, Design
from leakline.store import Store, Tree

__all__ = ["Bench"]

_PATIENCE = 60
"""Seconds in which a cycle must pass."""
_MARKS_BYTES = 48 << 10


@dataclass(frozen=True)
class Bench:
    keys: Cocotb
    design: Design
    tree: Tree
    file: str
    imports: tuple[str, ...]

    @classmethod
    def of(
        cls, variant: Variant, design: Design, checkout: Checkout, store: Store
    ) -> "Bench | None":
        spec = variant.spec
        if (keys := spec.drive.cocotb) is None:
            return None
        if spec.firmware:
            raise InputError("has both firmware and a cocotb bench. Keep one.", AT)
        for key in ("setup", "steps", "registers", "buses", "trap", "pc", "retire"):
            if getattr(spec.drive, key):
                raise InputError(f"has both {key} and a cocotb bench. Keep one.", ("drive", key))
        for name in spec.values.keys() & {"mark", "setup"}:
            message = f'has the value "{name}", which is a parameter of a cocotb bench. Rename it.'
            raise InputError(message, ("values", name))
        files = gather(keys, variant, checkout)
        files.check_beside(store.path(design.sources.tree) / DATA)
        require_cocotb()
        return cls(keys, design, store.add_files(files.paths), files.main, files.imports)

    def program(
        self,
        spec: VariantSpec,
        wiring: Wiring,
        test: str | None,
        model: Callable[[], Tree],
        run: Callable[[Rehearse], Rehearsal],
    ) -> Program:
        """``spec`` and ``wiring`` have the test's extra operation and its held ports."""
        offered = Layout.of(spec.values, spec.values, in_memory=False)
        size = _MARKS_BYTES + 2 * len(json.dumps(list(spec.values)))
        report = Layout((Slot(REPORT, 8 * size, 1, True, False, False, 0),))
        trial = self._program(spec, wiring, offered, offered, report_bytes=size)
        seen = run(Rehearse(Simulator(model(), replace(trial, outputs=report))))
        if not wiring.held:
            _reject_unapplied(seen, offered.by_name)
        windows = spec.leakage[test].exclude if test else ()
        program = self._program(
            spec,
            wiring,
            Layout.of(spec.values, seen.inputs, in_memory=False),
            Layout.of(spec.values, seen.outputs, in_memory=False),
            spec.drive.warmup,
            seen.marks,
            sorted({window.from_ for window in windows if window.from_}),
        )
        partial = tuple(name for name, _ in seen.partial)
        return replace(program, partial=partial, notes=tuple(_notes(seen, wiring)))

    def _program(
        self,
        spec: VariantSpec,
        wiring: Wiring,
        inputs: Layout,
        outputs: Layout,
        warmup: int = 0,
        marks: tuple[str, ...] = (),
        excluding: Collection[str] = (),
        report_bytes: int = 0,
    ) -> Program:
        def described(layout: Layout) -> Iterator[tuple[object, ...]]:
            for slot in layout.slots:
                value = spec.values[slot.name]
                order = value.endian if slot.is_bytes else None
                interleaved = value.layout == "interleaved"
                yield slot.name, slot.width, slot.shares, order, interleaved, slot.offset

        keys, limit = self.keys, spec.drive.limit or WAIT_LIMIT
        ports = [port for port in wiring.ports if port.width]
        numbers = {port.name: number for number, port in enumerate(ports)}
        orders = {
            "top": self.design.top,
            "ports": [
                (port.name, numbers.get(f"{port.name}__out", number), _ends(wiring.type(port)))
                for number, port in enumerate(ports)
            ],
            "parameters": dict(_numbers(self.design)),
            "file": self.file,
            "imports": self.imports,
            "function": keys.function.rpartition(":")[2],
            "setup": keys.setup,
            "inputs": list(described(inputs)),
            "outputs": list(described(outputs)),
            "input_bytes": inputs.size,
            "report_bytes": report_bytes,
            "marks": marks,
            "excluding": list(excluding),
            "period": keys.period,
            "limit": limit,
            "patience": _PATIENCE,
        }
        unit = self._unit(spec, wiring)
        driver = words(inputs.size, warmup, limit, keys.timing == "at-edge")
        driver += blob(bytes(port.direction == "output" for port in ports)) + words(unit)
        return Program(
            bench=wiring.encode(),
            driver=driver,
            inputs=inputs,
            outputs=outputs,
            warmup=warmup,
            marks=marks,
            period=unit * wiring.period,
            host=CocotbHost(self.tree, self.file, json.dumps(orders)),
        )

    def _unit(self, spec: VariantSpec, wiring: Wiring) -> int:
        """The picoseconds in one unit of the wiring's time."""
        unit, rest = divmod(round(1000 * self.keys.period), wiring.period)
        periods = [*map(float, spec.drive.clocks.values())] or [1]
        if rest or unit * wiring.period * max(periods) / periods[0] > NONE:
            raise InputError(
                f"has the period {self.keys.period:g} ns, by which some clock's half period is no "
                "whole number of picoseconds up to 2 ms.",
                (*AT, "period"),
            )
        return unit


def _ends(kind: PortType) -> list[int]:
    """The left and the right index of each level of an array, and then of its bits."""
    return [kind.left, kind.right, *(_ends(kind.element) if kind.element else ())]


def _numbers(design: Design) -> Iterator[tuple[str, str]]:
    """The parameters that are integers, in hex."""
    for name, literal in design.parameters:
        if (number := literal_number(literal)) is not None:
            yield name, hex(number)


def _reject_unapplied(seen: Rehearsal, slots: Mapping[str, Slot]) -> None:
    for name, unseen in seen.partial:
        if len(unseen) == slots[name].shares:
            why = "never applies it to a port"
        elif unseen:
            why = f"never applies share {some([*map(str, unseen)])} of it to a port"
        else:
            why = "applies no bit of it in all its shares"
        raise InputError(f'has a cocotb bench that takes "{name}", and {why}.', AT)


def _notes(seen: Rehearsal, wiring: Wiring) -> Iterator[str]:
    if seen.moved is not None and 0 <= seen.moved < len(wiring.ports):
        yield (
            f'The bench changes inputs such as "{wiring.ports[seen.moved].name}" between rising '
            "edges. Each change was assessed at the edge before it, as if a flip-flop had made it."
        )
    if seen.wavers:
        yield (
            "The same values take other cycles with other random numbers. If the bench pauses at "
            "random, it spreads a leak over several cycles, where it takes more traces to find."
        )

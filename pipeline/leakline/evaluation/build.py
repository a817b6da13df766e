"""What a variant is built into, each part when it is first needed."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from leakline.cause.disassembly import Mnemonic
from leakline.cause.instructions import Counter, FirmwareView
from leakline.errors import InputError, Key
from leakline.evaluation.steps import Step, Steps
from leakline.manifest.bounds import given_bytes
from leakline.manifest.load import Repository, Variant
from leakline.manifest.schema import Firmware
from leakline.manifest.simulated import Simulated
from leakline.netlist.gates import Delays, Gates, Weights
from leakline.netlist.scopes import FollowScope
from leakline.netlist.stages import Convert, Elaborate
from leakline.project.checkout import Checkout
from leakline.project.gather import Gatherer
from leakline.project.netlists import Netlists
from leakline.sim.buses import address_shift, fetch_port
from leakline.sim.elf import ELF, Image
from leakline.sim.processor import compile_processor
from leakline.sim.program import Program
from leakline.sim.session import Simulator
from leakline.sim.steps import compile_block
from leakline.sim.wiring import Wiring
from leakline.stages.check import FindOutputs
from leakline.stages.compile import Link, units
from leakline.stages.firmware import BuildFirmware
from leakline.stages.source_map import MapSources
from leakline.stages.verilate import Verilate
from leakline.store import Store, Tree

__all__ = ["Build", "gather_firmware"]

_T = TypeVar("_T")

_USUAL_WEIGHTS: dict[str, Weights] = {"rtl": "unit", "mapped": "load"}


def _once(method: Callable[["Build"], _T]) -> Callable[["Build"], _T]:
    """Python 3.11's ``cached_property`` has one lock for all instances, so variants would queue."""

    @functools.wraps(method)
    def cached(self: "Build") -> _T:
        with self._lock:
            if method not in self._parts:
                self._parts[method] = method(self)
            part: _T = self._parts[method]
            return part

    return cached


class Build:
    """Making one resolves the variant and runs Verilator, which finds most mistakes in seconds."""

    def __init__(self, steps: Steps, repository: Repository) -> None:
        self.steps, self.spec, self.store = steps, steps.variant.spec, steps.cluster.store
        if self.spec.spike is not None:
            raise InputError("runs on Spike, which has no signals to trace.", ("spike",))
        self._lock = threading.RLock()
        self._parts: dict[object, Any] = {}
        self._gates: dict[object, Gates | InputError] = {}
        self._gates_lock = threading.Lock()
        self._spend(given_bytes(self.spec) // 8)
        with steps.step("resolve") as step:
            self.checkout = Checkout(steps.variant, repository, self.store)
            gatherer = Gatherer(steps.variant, self.checkout, self.store, step.run)
            self.netlists = Netlists(steps.variant, gatherer.design(), self.checkout, self.store)
            self.design = self.netlists.with_cell_models(step.run)
            firmware = self.spec.firmware
            self._firmware = (
                gather_firmware(firmware, steps.variant, gatherer, self.checkout, self.store)
                if firmware
                else None
            )
        self.notes = gatherer.notes
        self.verilated = steps.run("verilate", Verilate(self.design))
        self._wiring()

    @_once
    def image(self) -> Image | None:
        if self._firmware is None:
            return None
        if isinstance(self._firmware, Tree):
            return Image.read(self.store, self._firmware)
        return Image.read(self.store, self.steps.run("firmware", self._firmware))

    @_once
    def model(self) -> Tree:
        with self.steps.step("compile") as step:
            objects = step.run_all(units(self.verilated, self.store))
            return step.run(Link(tuple(objects), self.design.sources.tree))

    def gates(self, test: str) -> Gates:
        """The netlist that a leakage test asks for."""
        return self.gates_of(self.spec.leakage[test], ("leakage", test))

    def gates_of(self, spec: Simulated, at: tuple[Key, ...]) -> Gates:
        """``at`` is the key of the test or attack, such as ``("attacks", "cpa")``."""
        elaborate = self.netlists.elaborate(spec, at)
        weights = spec.weights or _USUAL_WEIGHTS.get(elaborate.kind)
        settings = elaborate, weights, spec.delays or "unit"
        if elaborate.kind == "mapped":  # Synthesis settles in silence what the RTL is refused for.
            self.gates_of(Simulated(), at)
        with self._gates_lock:
            if settings not in self._gates:
                try:
                    with self.steps.step("netlist") as step:
                        self._gates[settings] = self._convert(step, *settings)
                except InputError as error:  # Or each test would take as long to find it again.
                    self._gates[settings] = error
            gates = self._gates[settings]
        if isinstance(gates, InputError):
            raise gates
        return gates

    def joined(self, scope: Sequence[str], gates: Gates) -> tuple[str, ...] | None:
        """What a scope takes in beside its own names, once synthesis has made ``gates``.

        None if the RTL cannot be made into gates, and so nothing tells.
        """
        with self._gates_lock, self.steps.step("scope") as step:
            try:
                rtl = self._convert(step, self.netlists.elaborate(Simulated(), ()), "unit", "unit")
            except InputError:
                return None
            names, sources = step.run(MapSources(self.design)), self.design.sources
            return step.run(FollowScope(tuple(scope), rtl.tree, gates.tree, names, sources)).joined

    def _convert(
        self, step: Step, elaborate: Elaborate, weights: Weights | None, delays: Delays
    ) -> Gates:
        names = None if elaborate.kind == "file" else step.run(MapSources(self.design))
        cells, ports = step.run(elaborate), self.verilated.ports
        srams = tuple(self.spec.srams) if elaborate.kind == "rtl" else ()
        return step.run(Convert(elaborate, cells, names, ports, weights, delays, srams))

    def program(self, test: str | None = None) -> Program:
        """A leakage test may hold ports, and run one more operation."""
        self.steps.cluster.scope.check()
        program = self._compile(test)
        self._spend(len(program.bench) // 8 + len(program.driver) // 8)
        return program

    def _compile(self, test: str | None) -> Program:
        spec, wiring = self.spec, self._wiring()
        if test is not None:
            wiring.hold(spec.leakage[test].hold, ("leakage", test, "hold"))
            warmup = spec.drive.warmup + spec.leakage[test].back_to_back
            spec = spec.model_copy(
                update={"drive": spec.drive.model_copy(update={"warmup": warmup})}
            )
        image = self.image()
        if image is None or spec.firmware is None:
            return compile_block(spec, wiring, self.steps.meter)
        read = self._firmware_outputs()
        written = [name for name in spec.values if name not in read]
        return compile_processor(spec, spec.firmware, wiring, image, written, read)

    def firmware_view(self) -> FirmwareView | None:
        """What it takes to name the instruction behind a leak."""
        if (image := self.image()) is None:
            return None
        drive = self.spec.drive
        sources = self._firmware.sources.tree if isinstance(self._firmware, BuildFirmware) else None
        if drive.pc:
            texts = drive.pc if isinstance(drive.pc, dict) else {"*": drive.pc}
            counters = tuple((pattern, Counter.parse(text)) for pattern, text in texts.items())
        else:
            bus = drive.buses[0], self._wiring()
            counters = (("*", Counter(fetch_port(*bus), shift=address_shift(*bus))),)
        named = self.spec.firmware.mnemonics if self.spec.firmware else {}
        mnemonics = tuple(Mnemonic(name, each.match, each.mask) for name, each in named.items())
        return FirmwareView(image.tree, image.code, sources, counters, not drive.pc, mnemonics)

    @_once
    def _firmware_outputs(self) -> list[str]:
        image, firmware, values = self.image(), self.spec.firmware, self.spec.values
        read = {name for name, value in values.items() if value.output}
        undecided = {name for name, value in values.items() if value.output is None}
        if image and firmware and undecided:
            written = [name for name in values if name not in read]
            trial = compile_processor(self.spec, firmware, self._wiring(), image, written, values)
            found = self.steps.run("find outputs", FindOutputs(Simulator(self.model(), trial)))
            read |= undecided.intersection(found.names)
        return [name for name in values if name in read]

    def simulator(self) -> Simulator:
        program = self.program()
        return Simulator(self.model(), program)

    def _wiring(self) -> Wiring:
        wiring = Wiring(self.design.top, self.verilated.ports, self.spec.drive)
        self._spend(wiring.taken**2 // 4)
        return wiring

    def _spend(self, units: int) -> None:
        if self.steps.meter is not None:
            self.steps.meter.spend(units)


def gather_firmware(
    firmware: Firmware, variant: Variant, gatherer: Gatherer, checkout: Checkout, store: Store
) -> Tree | BuildFirmware:
    """The image, or the stage that makes it."""
    if firmware.elf is None:
        sources, memory = gatherer.firmware(firmware), firmware.memory
        return BuildFirmware(sources, firmware.march or "", memory.base, memory.size)
    at = ("firmware", "elf")
    path = checkout.find(checkout.name(variant.find(*at), firmware.elf))
    if path is None or not path.is_file():
        raise InputError(f'has the elf "{firmware.elf}", which is no file.', at)
    return store.add_files({ELF: path})

"""What a variant is built into, each part when it is first needed."""

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from leakline.cause.disassembly import Mnemonic
from leakline.cause.instructions import Counter, FirmwareView
from leakline.cocotb.bench import Bench
from leakline.errors import InputError, Key
from leakline.evaluation import spellings
from leakline.evaluation.firmware import directions, gather_firmware, has_undecided, read_image
from leakline.evaluation.steps import Step, Steps
from leakline.manifest.bounds import given_bytes
from leakline.manifest.load import Repository
from leakline.manifest.simulated import Simulated
from leakline.netlist.gates import Delays, Gates, Weights
from leakline.netlist.scopes import FollowScope
from leakline.netlist.stages import Convert, Elaborate
from leakline.project.checkout import Checkout
from leakline.project.cores import hinting_at
from leakline.project.gather import Gatherer
from leakline.project.netlists import Netlists
from leakline.sim.buses import address_shift, fetch_signal
from leakline.sim.elf import Image
from leakline.sim.port_types import PortType
from leakline.sim.processor import compile_processor
from leakline.sim.program import Program
from leakline.sim.session import Simulator
from leakline.sim.steps import compile_block
from leakline.sim.wiring import Wiring
from leakline.stages.check import FindOutputs
from leakline.stages.compile import Link, units
from leakline.stages.firmware import BuildFirmware
from leakline.stages.source_map import MapSources
from leakline.stages.verilate import TypePorts, Verilate
from leakline.store import Tree

__all__ = ["Build"]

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
        self.steps.spend(given_bytes(self.spec) // 8)
        with steps.step("resolve") as step:
            self.checkout = Checkout(steps.variant, repository, self.store)
            gatherer = Gatherer(steps.variant, self.checkout, self.store, step.run)
            self.netlists = Netlists(steps.variant, gatherer.design(), self.checkout, self.store)
            self.spec, self._top_is_vhdl = gatherer.spec, gatherer.top_is_vhdl
            self.design = self.netlists.with_cell_models(step.run)
            firmware = self.spec.firmware
            self._firmware = (
                gather_firmware(firmware, steps.variant, gatherer, self.checkout, self.store)
                if firmware
                else None
            )
            self._bench = Bench.of(steps.variant, self.design, self.checkout, self.store)
        spellings.reject_denials(steps.variant, self.store.path(self.design.sources.tree))
        self.notes = gatherer.notes
        with hinting_at(gatherer.unset_flags):
            self.verilated = steps.run("verilate", Verilate(self.design))
        self.wiring()

    @_once
    def image(self) -> Image | None:
        return None if self._firmware is None else read_image(self.steps, self._firmware)

    @_once
    def port_types(self) -> dict[str, PortType]:
        return {p.name: p.type for p in self.steps.run("port types", TypePorts(self.design)).ports}

    @_once
    def model(self) -> Tree:
        with self.steps.step("compile") as step:
            shared = self._bench is not None
            objects = step.run_all(units(self.verilated, self.store, shared))
            return step.run(Link(tuple(objects), self.design.sources.tree, shared))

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
        self.steps.spend(len(program.bench) // 8 + len(program.driver) // 8)
        return program

    def _compile(self, test: str | None) -> Program:
        spec, wiring = self.spec, self.wiring()
        if test is not None:
            wiring.hold(spec.leakage[test].hold, ("leakage", test, "hold"))
            warmup = spec.drive.warmup + spec.leakage[test].back_to_back
            spec = spec.model_copy(
                update={"drive": spec.drive.model_copy(update={"warmup": warmup})}
            )
        if self._bench:
            rehearse = functools.partial(self.steps.run, "rehearse")
            return self._bench.program(spec, wiring, test, self.model, rehearse)
        image = self.image()
        if image is None or spec.firmware is None:
            return compile_block(spec, wiring, self.steps.meter)
        written, read = directions(spec, self._overwritten())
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
            bus = drive.buses[0], self.wiring()
            counters = (("*", Counter(*fetch_signal(*bus), shift=address_shift(*bus))),)
        named = self.spec.firmware.mnemonics if self.spec.firmware else {}
        mnemonics = tuple(Mnemonic(name, each.match, each.mask) for name, each in named.items())
        return FirmwareView(image.tree, image.code, sources, counters, not drive.pc, mnemonics)

    @_once
    def _overwritten(self) -> tuple[str, ...]:
        spec, image = self.spec, self.image()
        if not (image and spec.firmware and has_undecided(spec)):
            return ()
        written, _ = directions(spec)
        trial = compile_processor(spec, spec.firmware, self.wiring(), image, written, spec.values)
        return self.steps.run("find outputs", FindOutputs(Simulator(self.model(), trial))).names

    def simulator(self) -> Simulator:
        program = self.program()
        return Simulator(self.model(), program)

    def wiring(self) -> Wiring:
        top, ports = self.design.top, self.verilated.ports
        wiring = Wiring(top, ports, self.spec.drive, self.port_types, self._top_is_vhdl)
        self.steps.spend(wiring.taken**2 // 4)
        return wiring

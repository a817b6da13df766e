"""Builds the design as ``leakline run`` will, to read its ports and to try guesses on it."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from leakline import manifest
from leakline.cluster import Cluster
from leakline.errors import CheckError, InputError, LeaklineError, ToolError, some
from leakline.evaluation import inputs
from leakline.evaluation.build import Build
from leakline.evaluation.steps import Steps
from leakline.init import hdl, text
from leakline.init.draft import Draft
from leakline.init.parameters import ReadParameters
from leakline.init.processor import TRIAL_FIRMWARE
from leakline.init.rehearsal import Rehearse, Rehearsed
from leakline.init.search import Finding
from leakline.init.shares import share_parameters
from leakline.init.signals import Interface, Signal, parts
from leakline.init.text import Subject
from leakline.manifest.load import Repository
from leakline.manifest.simulated import Simulated
from leakline.progress import Event, Listener, ignore
from leakline.sim.session import Simulator
from leakline.sim.stimulus import Stimulus
from leakline.stages.check import Check

__all__ = ["Bench"]

_PATIENCE = 20_000
"""Cycles for which a guess may wait."""
_CHECKED_RUNS = 8
_OF_INOUT = ("__en", "__out")
_DRAFT = "leakline-draft-"
_PLACE = re.compile(rf"^.*?{_DRAFT}\w+\.yml:\d+: ")


class Bench:
    def __init__(self, subject: Subject, file: Path, cluster: Cluster, listener: Listener) -> None:
        """``file`` is where the manifest will be, as paths are relative to it."""
        self._subject, self._file, self._cluster = subject, file, cluster

        def tell(event: Event) -> None:
            """The error itself follows, without the name of the draft."""
            listener(replace(event, message="") if event.state == "failed" else event)

        with self._blaming():
            self.build = self._build(text.bare(subject), tell)

    def interface(self, shares: int | None) -> Interface:
        design = self.build.design
        tree = self.build.store.path(design.sources.tree)
        files = [tree / name for name in (*design.sources.vhdl, *design.sources.hdl)]
        declared: dict[str, str] = {}
        of_vhdl: list[bytes] = []
        spellings: dict[str, str] = {}
        for path in files:
            content, vhdl = path.read_bytes(), path.suffix.lower() in hdl.VHDL
            if not declared and design.top.lower().encode() in content.lower():
                declared = hdl.declarations(content, vhdl, design.top)
                if vhdl and declared:
                    of_vhdl.insert(0, content)
                    # GHDL has folded the case, which tells the words of a name apart.
                    spellings = {name.lower(): name for name in declared}
            of_vhdl += [content] * vhdl
        given = ((name.lower(), value) for name, value in self.build.spec.parameters.items())
        numbers = {name: int(value) for name, value in given if value.isdecimal()}
        constants = hdl.vhdl_constants(*of_vhdl, given=numbers)
        wanted = {name for each in declared.values() for name in share_parameters(each)}
        if unknown := tuple(sorted(wanted - constants.keys())):
            constants |= self.build.steps.run("parameters", ReadParameters(design, unknown)).values
        wiring, signals = self.build.wiring(), list[Signal]()
        for port in self.build.verilated.ports:
            if port.width and port.direction != "inout" and not port.name.endswith(_OF_INOUT):
                name = spellings.get(port.name, port.name)
                kind, written = wiring.type(port), declared.get(name, "")
                signals += parts(name, port.direction == "input", kind, written)
        return Interface(design.top, tuple(signals), constants, shares)

    def unreached(self) -> list[str]:
        ports = self.build.verilated.ports
        names = [port.name for port in ports if not port.width or port.direction == "inout"]
        return [f"Nothing was guessed for {some(names)}."] * bool(names)

    def compile(self) -> None:
        with self._blaming():
            self.build.model()

    def why_no_gates(self) -> str | None:
        """Why the netlist engine cannot run the design."""
        try:
            self.build.gates_of(Simulated(), ())
        except (InputError, ToolError) as error:
            return _first_line(error)
        return None

    def try_(self, draft: Draft) -> Rehearsed:
        with contextlib.ExitStack() as stack:
            if draft.firmware:
                source = stack.enter_context(self._beside(TRIAL_FIRMWARE, ".c"))
                draft = replace(draft, firmware=draft.firmware | {"sources": [source.name]})
            try:
                return self._try(text.manifest(self._subject, Finding(draft, None)))
            except (CheckError, InputError) as error:
                return Rehearsed(0, (), _first_line(error))

    def _try(self, content: str) -> Rehearsed:
        build = self._build(content, ignore)
        program, steps = build.program(), build.steps
        reference = inputs.reference(steps.variant, program, build.checkout, build.store)
        vectors = inputs.vectors(build.spec, program)
        simulator = Simulator(self.build.model(), program)
        if reference is None and not vectors:
            return steps.run("trial", Rehearse(simulator))
        check = Check(simulator, Stimulus(0), vectors, reference, _CHECKED_RUNS)
        try:
            steps.run("trial", check)
        except CheckError as error:
            if error.at != ("reference",):
                raise
            return Rehearsed(0, (), f"the results are not those of {build.spec.reference}")
        return steps.run("trial", Rehearse(simulator))

    def _load(self, content: str) -> tuple[manifest.Variant, Repository]:
        with self._beside(content, ".yml") as path:
            loaded = manifest.load(path)
        [variant] = loaded.variants.values()
        if isinstance(variant, InputError):
            raise variant
        return variant, loaded.repository

    def _build(self, content: str, listener: Listener) -> Build:
        variant, repository = self._load(content)
        drive = variant.spec.drive.model_copy(update={"limit": _PATIENCE})
        variant = replace(variant, spec=variant.spec.model_copy(update={"drive": drive}))
        return Build(Steps(variant, self._cluster, listener), repository)

    @contextlib.contextmanager
    def _beside(self, content: str, suffix: str) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", dir=self._file.parent, prefix=_DRAFT, suffix=suffix
        ) as file:
            file.write(content)
            file.flush()
            yield Path(file.name)

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        """There is no manifest yet whose line could be named."""
        try:
            yield
        except InputError as error:
            message = _PLACE.sub("", str(error))
            if "in neither repository nor" in message:
                message += "\n--library adds a folder of cores."
            raise InputError(message if error.at is None else f"The design {message}") from None


def _first_line(error: LeaklineError) -> str:
    return _PLACE.sub("", str(error)).split("\n")[0].rstrip(".:")

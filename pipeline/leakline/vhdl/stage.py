"""Runs GHDL on one entity, and translates its netlist."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path

from leakline.errors import InputError, LeaklineError
from leakline.stages import confined
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.diagnostics import compile_error
from leakline.stages.sources import DATA
from leakline.store import Tree
from leakline.tools import runner, toolchain
from leakline.vhdl import branches, mends, text
from leakline.vhdl.dump import Place
from leakline.vhdl.graph import refusal
from leakline.vhdl.translation import GENERICS, NETLIST, OUTPUT, TYPES
from leakline.vhdl.verilog import Header

__all__ = ["Translate", "Translated"]

_READING = ("-fsynopsys", "-fexplicit", "-frelaxed", "--mb-comments", "-fno-caret-diagnostics")
# Without these three, GHDL drops signals that reach no output, and rewrites memories and indices.
_AS_WRITTEN = ("-dc", "-dm2", "-de")
_ERROR = re.compile(
    r"^(.{1,4096}?:\d+:\d+):(?:error:)? (?!warning|note)(.*)|^\S*ghdl[\w-]*:(?:error:)? (.*)", re.M
)
_YEARS = {"93c": 1993, "08": 2008}
_WAVEFORM_HEADER = 16
_LARGEST_NETLIST = 1 << 30


@dataclass(frozen=True)
class Translated:
    tree: Tree
    """It holds :data:`~leakline.vhdl.translation.OUTPUT`."""
    unbound: tuple[tuple[str, str, int], ...]
    """The name, file and line of each component that has no entity."""


@dataclass(frozen=True)
class Translate(Stage[Translated]):
    tree: Tree
    files: tuple[tuple[str, str], ...]
    """Path and library."""
    standards: tuple[str, ...]
    """The first in which the design compiles is used."""
    entity: str
    """With its library, as ``work.top``."""
    generics: tuple[tuple[str, str], ...]
    header: Header
    foreign: tuple[tuple[str, ...], ...]
    """The name and then the words of each Verilog module that a component may stand for."""

    output = Translated
    tools = ("ghdl",)
    code = ("vhdl/*.py", confined.CODE)

    def run(self, space: Workspace) -> Translated:
        toolchain.ensure(*self.tools)
        folder = space.folder
        self._lay_out(space.store.path(self.tree), folder)
        standard = self._synthesise(folder)
        check_size([folder / NETLIST], "netlist", _LARGEST_NETLIST)
        with (folder / NETLIST).open("rb") as lines:
            if any(line.startswith(b"    parameter \\") for line in lines):
                self._ghdl_synth(folder, standard, "--out=verilog", f"-o={GENERICS}")
        self._describe_types(folder, standard)
        foreign = {words[0].lower(): words for words in self.foreign}
        function = "leakline.vhdl.translation:translate"
        unbound = confined.call(function, space, header=asdict(self.header), foreign=foreign)
        check_size([folder / OUTPUT], "Verilog")
        return Translated(
            space.store.add_files({OUTPUT: folder / OUTPUT}),
            tuple((str(name), str(file), int(line)) for name, file, line in unbound),
        )

    def _lay_out(self, root: Path, folder: Path) -> None:
        """A file that the VHDL opens is found by the name that it gives."""
        sources = {name: _source(root / name) for name, _ in self.files}
        for name, source in sources.items():
            if found := mends.unsupported(source):
                raise refusal(Place(name, found[0]), found[1])
        units, package = mends.mended(sources)
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            name = path.relative_to(root).as_posix()
            content = units[name].encode("latin-1") if name in units else path.read_bytes()
            target = folder / (name if name in units else name.removeprefix(f"{DATA}/"))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        for name, _ in self._files()[len(self.files) :]:
            (folder / name).write_text(package)

    def _files(self) -> list[tuple[str, str]]:
        libraries = dict.fromkeys(library for _, library in self.files)
        return [*self.files, *((f".leakline-{n}.vhd", each) for n, each in enumerate(libraries))]

    def _synthesise(self, folder: Path) -> str:
        failures = []
        for standard in self.standards:
            output = ("--out=dump", f"-o={NETLIST}")
            finished = self._ghdl_synth(folder, standard, *_AS_WRITTEN, *output)
            if finished.status == 0 and (folder / NETLIST).is_file():
                return standard
            failures.append(finished)
        error = self._explain(failures[0], "synthesise")
        if _errors(failures[0]) and _errors(failures[0]) != _errors(failures[-1]):
            first, last = (f"VHDL-{_YEARS[self.standards[n]]}" for n in (0, -1))
            hint = f"That is as {first}. If it is {last}, set vhdl.standard to see its errors."
            raise InputError(f"{error}\n{hint}")
        raise error

    def _ghdl_synth(self, folder: Path, standard: str, *options: str) -> runner.Finished:
        generics = [f"-g{name}={value}" for name, value in self.generics]
        command = ["synth", f"--std={standard}", *_READING, "--latches", "--no-formal", *options]
        return _ghdl(folder, *command, *generics, *self._units(), "-e", self.entity)

    def _describe_types(self, folder: Path, standard: str) -> None:
        """Only the simulator tells them. It writes them before any process runs, and may fail."""
        options = [f"--std={standard}", *_READING]
        for library in dict.fromkeys(library for _, library in self.files):
            files = [path for path, its in self._files() if its == library]
            _ghdl(folder, "-i", *options, f"--work={library}", *files)
        library, _, entity = self.entity.partition(".")
        run = [f"-g{name}={value}" for name, value in self.generics]
        run += ["--stop-time=0ns", "--stop-delta=1", "--ieee-asserts=disable", f"--wave={TYPES}"]
        own = [path for path, its in self._files() if its == library]
        finished = _ghdl(folder, "-c", *options, f"--work={library}", *own, "-r", entity, *run)
        if not (folder / TYPES).is_file() or (folder / TYPES).stat().st_size <= _WAVEFORM_HEADER:
            raise self._explain(finished, "elaborate")

    def _units(self) -> list[str]:
        """The top is sought in the last library."""
        files = sorted(self._files(), key=lambda file: self.entity.startswith(f"{file[1]}."))
        return [word for path, library in files for word in (f"--work={library}", path)]

    def _explain(self, finished: runner.Finished, verb: str) -> LeaklineError:
        name = self.entity.partition(".")[2]
        if errors := _errors(finished):
            return compile_error(f"GHDL cannot {verb} {name}", errors)
        if crash := re.search(r"^raised (.*)", finished.log, re.M):
            return InputError(
                f"GHDL crashed as it tried to {verb} {name}: {crash[1][:200]}\n"
                "It does not say where. To find the entity, make each in turn the top."
            )
        return finished.failure()


def _source(file: Path) -> str:
    content = file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return branches.separated(text.for_synthesis(content.decode("latin-1")))


def _ghdl(folder: Path, *arguments: str) -> runner.Finished:
    program = toolchain.program("ghdl")
    reads = [program.resolve().parents[1] / part for part in ("bin", "lib")]
    return runner.run([program, *arguments], cwd=folder, reads=reads)


def _errors(finished: runner.Finished) -> list[str]:
    found = _ERROR.findall(finished.log)
    placed = [f"{place}: {what}" for place, what, _ in found if place]
    return placed or [what for _, _, what in found]

"""From RTL to C++, with Verilator."""

import re
import shutil
import signal
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from leakline.cause.syntax import unescape
from leakline.errors import InputError, LeaklineError, suggest
from leakline.sim.port_types import PortType
from leakline.sim.wiring import Port
from leakline.stages import confined, unpacked
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.diagnostics import compile_error
from leakline.stages.sources import Design
from leakline.store import Tree
from leakline.tools import runner, toolchain

__all__ = [
    "META",
    "TREE",
    "TypePorts",
    "TypedPort",
    "TypedPorts",
    "Verilate",
    "Verilated",
    "run_verilator",
    "write_tree",
]

_OUT = ".leakline"
TREE, META = f"{_OUT}-tree.json", f"{_OUT}-meta.json"
_OPTIONS = (
    *("--cc", "--prefix", "Vtop", "--Mdir", _OUT, "--savable", "--relative-includes"),
    # By default Verilator leaves out wide signals, deep memories and names that start with _.
    *("--trace-vcd", "--trace-underscore", "--trace-max-width", "0", "--trace-max-array", "0"),
    *("--no-trace-params", "--no-trace-top"),
    # The C++ compiler's time grows faster than a function's length.
    *("--output-split-cfuncs", "1000", "--output-split-ctrace", "1000"),
    "--pins-inout-enables",  # Or the model overwrites what the bench drives on an inout.
    *("--no-timing", "--no-assert", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-O3"),
)
_LARGEST_HEADER = 16 << 20
_MOST_SEARCHED = 64 << 20
"""Of RTL, for the sake of a hint."""
# A design can put any text into the log and the C++, so no pattern may take quadratic time.
_NO_TOP = re.compile(r"^%Error: Specified --top-module .* was not found", re.MULTILINE)
_NO_PARAMETER = re.compile(
    r"^%Error: Parameters from the command line were not found.*: (\S+)", re.MULTILINE
)
_PORT = re.compile(r"VL_(IN|OUT|INOUT)(?:8|16|64|W)?\(&(\w+),(-?\d{1,10}),(-?\d{1,10})")
_UNPACKED = re.compile(r"^ *(?:VlUnpacked<.*>|Vtop_\w+__struct__\d+) &(\w+);", re.MULTILINE)
_REAL = re.compile(r'^(?>.*?DECL_DOUBLE)\w*+\([^"]{0,200}+"([^"]+)"', re.MULTILINE)
_UNTRACED = re.compile(
    r"^ ++(?:VlUnpacked<)*+(?:VlQueue<|VlAssocArray<|VlClassRef<|std::string\b|(?<=<)double\b)"
    r".*? (\w++);$",
    re.MULTILINE,
)
_PARAMETER = re.compile(r"\bparameter\b[^=;]{0,200}?\b(\w++)\s{0,200}+=")
_DIRECTIONS = {"IN": "input", "OUT": "output", "INOUT": "inout"}
_INTERFACE = re.compile(r"^%Error-UNSUPPORTED: .*Interfaced port on top level", re.MULTILINE)
_CODE = (
    *("stages/verilate.py", "stages/port_reader.py", "stages/unpacked.py", confined.CODE),
    *("cause/syntax.py", "sim/port_types.py"),
)


@dataclass(frozen=True)
class Verilated:
    tree: Tree
    ports: tuple[Port, ...]
    fast: tuple[str, ...]
    """The files that run in every cycle."""
    slow: tuple[str, ...]
    runtime: tuple[str, ...]
    """The files of Verilator's own library that the model needs."""
    unobserved: tuple[str, ...]


@dataclass(frozen=True)
class Verilate(Stage[Verilated]):
    design: Design

    output = Verilated
    tools = ("verilator",)
    code = _CODE

    def run(self, space: Workspace) -> Verilated:
        finished = run_verilator(self.design, space)
        if finished.status != 0:
            raise _explain(self.design, finished, space.folder)

        out = space.folder / _OUT
        check_size(out.iterdir(), "C++")
        check_size([out / "Vtop.h"], "ports", _LARGEST_HEADER)
        header = (out / "Vtop.h").read_text(errors="replace")
        declared = _PORT.findall(header)
        ports = [_port(*declaration) for declaration in declared]
        lines = [f"PORT({d[1]}, {port.width})\n" for d, port in zip(declared, ports, strict=True)]
        members, unreachable = _UNPACKED.findall(header), []
        typed = {port.name: port for port in _type_ports(self.design, space)} if members else {}
        for member in members:
            port = replace(_port("IN", member, "0", "0"), width=0)
            if (found := typed.get(port.name)) and found.direction != "inout":
                ports.append(Port(port.name, found.direction, found.type.width, 0, found.type))
                lines.append(unpacked.declaration(member, found.direction == "input", found.type))
            else:
                unreachable.append(port)
        (out / "ports.inc").write_text("".join(lines))
        lists = _make_variables(out / "Vtop_classes.mk")
        kept = (path for path in out.iterdir() if path.suffix in (".cpp", ".h", ".inc"))
        return Verilated(
            tree=space.store.add_files({path.name: path for path in kept}),
            ports=(*ports, *unreachable),
            fast=(*lists["VM_CLASSES_FAST"], *lists["VM_SUPPORT_FAST"]),
            slow=(*lists["VM_CLASSES_SLOW"], *lists["VM_SUPPORT_SLOW"]),
            runtime=(*lists["VM_GLOBAL_FAST"], *lists["VM_GLOBAL_SLOW"]),
            unobserved=_unobserved(out),
        )


@dataclass(frozen=True)
class TypedPort:
    name: str
    direction: Literal["input", "output", "inout"]
    type: PortType


@dataclass(frozen=True)
class TypedPorts:
    ports: tuple[TypedPort, ...]
    """Those that are made of bits, in the order of their declarations."""


@dataclass(frozen=True)
class TypePorts(Stage[TypedPorts]):
    """Verilator's C++ has only the widths, and most manifests need no more."""

    design: Design

    output = TypedPorts
    tools = ("verilator",)
    code = _CODE

    def run(self, space: Workspace) -> TypedPorts:
        return TypedPorts(_type_ports(self.design, space))


def _type_ports(design: Design, outer: Workspace) -> tuple[TypedPort, ...]:
    space = Workspace(outer.store, outer.folder / f"{_OUT}-types")
    finished = write_tree(design, space)
    if finished.status != 0:
        raise _explain(design, finished, space.folder)
    ports = confined.call("leakline.stages.port_reader:read", space, tree=TREE, meta=META)
    return TypeAdapter(tuple[TypedPort, ...]).validate_python(ports)


def _explain(design: Design, finished: runner.Finished, folder: Path) -> LeaklineError:
    log, top = finished.log, design.top
    if _INTERFACE.search(log):
        return InputError(
            f"has the top {top}, which has an interface as a port.\n"
            "Wrap it in a module that instantiates the interface and has its signals as ports.",
            ("top",),
        )
    rtl = _beginning([folder / file for file in design.sources.hdl])
    if _NO_TOP.search(log):
        modules = re.findall(r"^[ \t]*module\s+(?:automatic\s+)?(\w+)", rtl, re.MULTILINE)
        message = f'has the top "{top}", and its sources have no such module.'
        return InputError(message + suggest(top, set(modules)), ("top",))
    if unknown := _NO_PARAMETER.search(log):
        header = re.search(rf"\bmodule\s+{re.escape(top)}\b.*?(?:\bendmodule|\Z)", rtl, re.DOTALL)
        names = _PARAMETER.findall(header[0] if header else rtl)
        message = f'sets the parameter "{unknown[1]}", which {top} does not have.'
        return InputError(message + suggest(unknown[1], set(names)), ("parameters", unknown[1]))
    errors = re.findall(r"^%Error(?:-\w+)?: (?!Exiting due to)(.*)", log, re.MULTILINE)
    if finished.status < 0 or not errors or "Internal Error" in errors[0]:
        return finished.failure()
    return compile_error(f"Verilator cannot compile {top}", errors)


def run_verilator(design: Design, space: Workspace, *options: str) -> runner.Finished:
    """Copy the sources into the workspace, and run Verilator there as for the simulated model."""
    toolchain.ensure("verilator")
    sources = design.sources
    shutil.copytree(space.store.path(sources.tree), space.folder, dirs_exist_ok=True)
    _trace_everything(space.folder)
    command: list[str | Path] = [toolchain.program("verilator_bin"), *_OPTIONS, *options]
    command += ["--top-module", design.top]
    command += [f"-I{folder}" for folder in sources.include_dirs]
    command += [f"-D{name}={value}" for name, value in sources.defines]
    command += [f"-G{name}={value}" for name, value in design.parameters]
    command += [*sources.of_type("vlt"), *sources.hdl]
    environment = toolchain.environment() | {"VERILATOR_ROOT": str(toolchain.verilator_root())}
    finished = runner.run(command, cwd=space.folder, env=environment)
    if finished.status == -signal.SIGSEGV:
        # 5.052 crashes while it simplifies some expanded shifts, as in OpenTitan's HMAC.
        return runner.run([*command, "-fno-expand"], cwd=space.folder, env=environment)
    if finished.status != 0 and re.search("syntax error|keyword", finished.log):
        # Verilog may have names, such as rand, that SystemVerilog reserves.
        older = runner.run([*command, "+1364-2005ext+v"], cwd=space.folder, env=environment)
        return older if older.status == 0 else finished
    return finished


def write_tree(design: Design, space: Workspace) -> runner.Finished:
    """Leaves the elaborated design in the workspace, as ``TREE`` and ``META``."""
    outputs = ("--json-only-output", TREE, "--json-only-meta-output", META)
    return run_verilator(design, space, "--json-only", "--no-json-edit-nums", *outputs)


def _beginning(files: list[Path]) -> str:
    texts, room = [], _MOST_SEARCHED
    for file in files:
        with file.open(errors="replace") as text:
            texts.append(text.read(room))
        room -= len(texts[-1])
    return "\n".join(texts)


def _trace_everything(folder: Path) -> None:
    """A signal that the RTL hides from waveforms draws power all the same."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        text = path.read_bytes()
        if b"tracing_off" in text:
            path.unlink()
            path.write_bytes(re.sub(rb"\btracing_off\b", b"tracing_on", text))


def _port(direction: str, member: str, first: str, last: str) -> Port:
    high, low = max(int(first), int(last)), min(int(first), int(last))
    escaped = member.removeprefix("__SYM__")
    name = re.sub(r"__0([0-9A-Fa-f]{2})", lambda code: chr(int(code[1], 16)), escaped)
    return Port(name, _DIRECTIONS[direction], high - low + 1, low)  # type: ignore[arg-type]


def _make_variables(file: Path) -> dict[str, list[str]]:
    rules = re.findall(r"^(\w+) \+=(.*)", file.read_text().replace("\\\n", " "), re.MULTILINE)
    return {name: [f"{stem}.cpp" for stem in stems.split()] for name, stems in rules}


def _unobserved(out: Path) -> tuple[str, ...]:
    """Real numbers have no toggles, and Verilator leaves other types out without a word."""
    found = set()
    for file in out.glob("Vtop__Trace*Slow.cpp"):
        found.update(_REAL.findall(file.read_text(errors="replace")))
    for file in out.glob("Vtop_*.h"):
        members = _UNTRACED.findall(file.read_text(errors="replace"))
        found.update(unescape(m.removeprefix("__PVT__")) for m in members if m[:3] != "__V")
    return tuple(sorted(found))

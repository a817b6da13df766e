"""Finds the top module among files and folders, and the files that it needs, in their order."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from leakline.errors import InputError, some, suggest
from leakline.init.hdl import VERILOG, VHDL, Outline, outline
from leakline.project.checkout import walk

__all__ = ["Chosen", "choose"]

_HEADERS = (".vh", ".svh", ".h", ".inc", ".svi", ".vi")
_SUFFIXES = (*VERILOG, *VHDL, *_HEADERS)
_LARGEST = 64 << 20
_BENCH = re.compile(r"(^|_)(tb|testbench|bench|tests?)(_|$)|^(dv|sim|verif|formal|fpv)$", re.I)
_NAMED, _FOUND, _BESIDE, _OF_BENCH = range(4)


@dataclass(frozen=True)
class Chosen:
    top: str
    sources: tuple[Path, ...]
    include: tuple[Path, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    rank: int
    """Of two that define one name, the lower is taken."""
    outline: Outline

    @property
    def vhdl(self) -> bool:
        return self.path.suffix.lower() in VHDL

    @property
    def header(self) -> bool:
        return self.path.suffix.lower() in _HEADERS


def choose(paths: Sequence[Path], top: str | None, include: Sequence[Path] = ()) -> Chosen:
    """What a named file needs may also lie beside it, or in ``include``."""
    files = [
        _File(path, rank, outline(path.read_bytes(), path.suffix.lower() in VHDL))
        for path, rank in _ranked(paths, include).items()
        if path.is_file() and path.stat().st_size <= _LARGEST
    ]
    index = _Index(files)
    if not any(file.outline.modules for file in files if file.rank != _BESIDE):
        where = some([str(path) for path in paths])
        raise InputError(
            f"there is no Verilog, SystemVerilog or VHDL module in {where}.\n"
            "Name the design's files or their folder, or a FuseSoC core with --core."
        )
    return index.needs(top or index.root(), [folder.resolve() for folder in include])


def _ranked(paths: Sequence[Path], include: Sequence[Path]) -> dict[Path, int]:
    ranks: dict[Path, int] = {}

    def add(files: Iterable[Path], rank: int, below: Path | None = None) -> None:
        for file in sorted(file for file in files if file.suffix.lower() in _SUFFIXES):
            parts = (*file.relative_to(below or file.parent).parent.parts, file.stem)
            own = _OF_BENCH if rank != _NAMED and any(map(_BENCH.search, parts)) else rank
            if own == _OF_BENCH and rank == _BESIDE:
                continue
            ranks[file] = min(own, ranks.get(file, own))

    for path in (*paths, *include):
        if not path.exists():
            beside = [other.name for other in path.parent.glob("*")]
            raise InputError(f'"{path}" does not exist.{suggest(path.name, beside)}')
    for path in paths:
        if path.is_dir():
            folder = path.resolve()
            add((folder / name for name in walk(folder)), _FOUND, folder)
        elif path.suffix.lower() not in _SUFFIXES:
            hint = " For a FuseSoC core, give its name to --core." * (path.suffix == ".core")
            raise InputError(f'"{path}" is no .v, .sv, .vhd or .vhdl file.{hint}')
        else:
            folder = path.parent.resolve()
            add([folder / path.name], _NAMED)
            for near in (folder, folder / "include", folder.parent / "include"):
                add(near.glob("*"), _BESIDE)
    for folder in include:
        add(folder.resolve().rglob("*"), _BESIDE)
    return ranks


def _notes(rivalled: dict[str, list[Path]]) -> tuple[str, ...]:
    """One for each folder that was preferred, as a variant of a design has many such files."""
    folders: dict[Path, list[str]] = {}
    for name, (taken, *_) in rivalled.items():
        folders.setdefault(taken.parent, []).append(name)
    notes = []
    for names in folders.values():
        taken, *others = (
            rivalled[names[0]]
            if len(names) == 1
            else dict.fromkeys(path.parent for name in names for path in rivalled[name])
        )
        verb, differ = ("is", "differs") if len(names) == 1 else ("are", "differ")
        elsewhere = some([os.path.relpath(path) for path in others or [taken]], 3)
        notes.append(
            f"{some(names)} {verb} taken from {os.path.relpath(taken)}, and {differ} in "
            f"{elsewhere}. To choose, give init only the files or folders that you mean."
        )
    return tuple(notes)


class _Index:
    def __init__(self, files: list[_File]) -> None:
        self._files = files
        self._defining: dict[str, list[_File]] = {}
        self._by_name: dict[str, list[_File]] = {}
        for file in files:
            self._by_name.setdefault(file.path.name, []).append(file)
            for name in (*file.outline.modules, *file.outline.packages):
                self._defining.setdefault(name, []).append(file)

    def root(self) -> str:
        """The one module that nothing instantiates, or the one that holds most of the others."""
        given = [file for file in self._files if file.rank != _BESIDE]
        design = [file for file in given if file.rank != _OF_BENCH] or given
        uses = {
            name: used - {name}
            for file in design
            for name, used in file.outline.modules.items()
            if name not in file.outline.portless and not _BENCH.search(name)
        } or {name: frozenset() for file in design for name in file.outline.modules}

        def size(name: str) -> int:
            seen, pending = {name}, [name]
            while pending:
                more = (uses[pending.pop()] & uses.keys()) - seen
                seen |= more
                pending += more
            return len(seen)

        used = frozenset().union(*uses.values())
        sizes = {name: size(name) for name in sorted(uses.keys() - used or uses)}
        first, *others = sorted(sizes, key=lambda name: -sizes[name])
        if not others or (
            sizes[first] >= 3 * sizes[others[0]] - 1 and 2 * sizes[first] > len(uses)
        ):
            return first
        lines = "".join(
            f"\n  {name}" + f", with {sizes[name] - 1} below it" * (sizes[name] > 1)
            for name in (first, *others)[:20]
        )
        more = f"\n  and {len(others) - 19} more" * (len(others) > 19)
        raise InputError(f"name the module to measure with --top. It may be:{lines}{more}")

    def needs(self, top: str, include: list[Path]) -> Chosen:
        tops = [f for f in self._find(top, True) if {top, top.lower()} & f.outline.modules.keys()]
        if not tops:
            known = {name for file in self._files for name in file.outline.modules}
            raise InputError(f'there is no module "{top}".{suggest(top, known)}')
        rivalled: dict[str, list[Path]] = {}
        order: list[_File] = []
        seen: set[_File] = set()
        included: set[_File] = set()

        def pick(name: str, files: list[_File], user: Path) -> _File:
            def merit(file: _File) -> tuple[bool, int, int, bool]:
                shared = len(Path(os.path.commonpath([user, file.path])).parts)
                return file not in seen, file.rank, -shared, file.path.stem != name

            best, *others = sorted(files, key=merit)
            alike = (file.path for file in others if file.rank == best.rank)
            if rivals := [path for path in alike if not filecmp.cmp(best.path, path, False)]:
                rivalled.setdefault(name, [best.path, *rivals])
            return best

        def visit(file: _File) -> None:
            if file in seen:
                return
            seen.add(file)
            own = file.outline
            for text in own.includes:
                if headers := list(self._headers(text, file)):
                    header = pick(text, headers, file.path)
                    included.add(header)
                    if header.path != Path(os.path.normpath(file.path.parent / text)):
                        include.append(header.path.parents[len(Path(text).parts) - 1])
                    visit(header)
            for name in sorted(own.uses - own.modules.keys() - own.packages):
                if files := self._find(name, file.vhdl):
                    visit(pick(name, files, file.path))
            order.append(file)
            for other in self._files if file.vhdl else ():
                apart = other.outline.bodies - other.outline.modules.keys() - other.outline.packages
                if apart & ((own.modules.keys() | own.packages) - own.bodies):
                    visit(other)

        visit(first := pick(top, tops, tops[0].path.parent))
        # Some designs compile a file of macros first, and include it nowhere.
        before = len(order)
        for macro in sorted(frozenset().union(*(file.outline.macros_used for file in order))):
            defining = [file for file in self._files if macro in file.outline.macros]
            if defining and not seen.intersection(defining):
                alone = [f for f in defining if not f.outline.modules and f.rank != _OF_BENCH]
                if alone:
                    visit(pick(f"`{macro}", alone, first.path))
        order = order[before:] + order[:before]
        sources = [file for file in order if file not in included or file is first]
        sources.sort(key=lambda file: not file.vhdl and bool(file.outline.modules))
        paths = tuple(file.path for file in sources)
        return Chosen(top, paths, tuple(dict.fromkeys(include)), _notes(rivalled))

    def _find(self, name: str, any_case: bool) -> list[_File]:
        """VHDL has no case, so it may name a module of Verilog in any."""
        lower = self._defining.get(name.lower(), [])
        found = self._defining.get(name) or [file for file in lower if file.vhdl or any_case]
        return [file for file in found if not file.header] or found

    def _headers(self, text: str, user: _File) -> Iterator[_File]:
        beside, parts = Path(os.path.normpath(user.path.parent / text)), Path(text).parts
        alike = self._by_name.get(beside.name, [])
        if own := [file for file in alike if file.path == beside]:
            yield from own
        else:
            yield from (file for file in alike if file.path.parts[-len(parts) :] == parts)

"""Replaces the VHDL of a design by SystemVerilog, which every later stage reads."""

import collections
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from leakline.errors import InputError, some, suggest
from leakline.manifest.schema import VariantSpec
from leakline.project.tables import without_comments
from leakline.stages.base import Stage
from leakline.stages.sources import DATA, GENERATED, Design, as_user_paths
from leakline.store import Store
from leakline.vhdl import instances, names, text
from leakline.vhdl.generics import as_generics
from leakline.vhdl.instances import FindInstances
from leakline.vhdl.stage import Translate
from leakline.vhdl.translation import OUTPUT
from leakline.vhdl.verilog import Header

__all__ = ["VhdlDesign"]

_MODULE = re.compile(r"\b(?:module|primitive)\s++(?:automatic\s++)?(\w++)")
_CELL = re.compile(r"[A-Z][A-Z\d_]{1,20}_X\d{1,2}")
_STANDARDS = {"87": "93c", "93": "93c", "02": "02", "08": "08", "19": "19"}


class VhdlDesign:
    def __init__(
        self,
        design: Design,
        spec: VariantSpec,
        libraries: Mapping[str, str],
        store: Store,
        read: Callable[[str], bytes],
    ) -> None:
        """``libraries`` has that of each file that is given one. ``read`` reads a file."""
        self._design, self._spec, self._store = design, spec, store
        sources = design.sources
        texts = {name: read(name).decode("latin-1") for name in sources.vhdl}
        code = {name: text.code(text.for_synthesis(each)) for name, each in texts.items()}
        self._libraries = _libraries(code, libraries)
        self._entities = _entities(code, self._libraries)
        self._units = [unit for each in code.values() for unit in text.units(each)]
        self._words = {word for each in code.values() for word in re.findall(r"\w+", each)}
        self._verilog = "\n".join(without_comments(read(n)).decode("latin-1") for n in sources.hdl)
        pieces = _MODULE.split(self._verilog)
        self._modules = dict(zip(pieces[1::2], pieces[2::2], strict=True))
        self._top = design.top.rpartition(".")[2]
        if self._top not in self._modules and self._top.lower() not in self._entities:
            message = f'has the top "{self._top}", and its sources have no such entity or module.'
            raise InputError(
                message + suggest(self._top, {*self._entities, *self._modules}), ("top",)
            )

    @property
    def has_top(self) -> bool:
        return self._top not in self._modules

    def spec(self) -> VariantSpec:
        """The variant with its VHDL names as the waveforms have them."""
        ports = () if self._top in self._modules else self._entities[self._top.lower()][1].ports
        return names.folded(self._spec, ports, self._verilog)

    def notes(self) -> list[str]:
        bodies = collections.defaultdict[str, list[str]](list)
        for unit in self._units:
            entity, is_body, name = unit.rstrip(")").partition("(")
            bodies[entity] += [name] * bool(is_body)
        return [
            f"The entity {entity} has the architectures {some(names)}. Where none is named, "
            f"the last one listed is used: {names[-1]}."
            for entity, names in bodies.items()
            if len(names) > 1
        ]

    def translated(self, run: Callable[[Stage[Any]], Any]) -> Design:
        design, modules = self._design, dict[str, bytes]()
        if self._top not in self._modules:
            top = self._top.lower()
            modules[top] = self._translate(Header(top, True), dict(design.parameters), run)
            design = replace(design, top=top, parameters=())
        foreign = (entity for _, entity in self._entities.values())
        wanted = instances.mentioned(self._verilog, foreign, self._modules.keys() | modules.keys())
        modules |= {name: instances.stub(header) for name, header in wanted.items()}
        given: dict[str, dict[str, str]] = {}
        # An entity may hold Verilog that holds another, which shows once the first is translated.
        while wanted:
            found = instances.generics(run(FindInstances(self._with(design, modules))), wanted)
            if found == given:
                break
            for name in sorted(found.keys() - given.keys()):
                modules[name] = self._translate(wanted[name], found[name], run)
            given = found
        return self._with(design, modules)

    def _translate(
        self, header: Header, parameters: Mapping[str, str], run: Callable[[Stage[Any]], Any]
    ) -> bytes:
        library, entity = self._entities[header.name.lower()]
        root = self._store.path(self._design.sources.tree)
        files = {name: root / name for name in self._libraries}
        files |= {f"{DATA}/{p.relative_to(root / DATA)}": p for p in root.glob(f"{DATA}/**/*")}
        stage = Translate(
            tree=self._store.add_files({name: p for name, p in files.items() if p.is_file()}),
            files=tuple(self._libraries.items()),
            standards=self._standards(),
            entity=f"{library}.{entity.name}",
            generics=as_generics(entity, parameters),
            header=header,
            foreign=tuple(
                (name, *_interface(body))
                for name, body in self._modules.items()
                if name.lower() in self._words
            ),
        )
        made = run(stage)
        for name, file, line in made.unbound:
            if name not in self._modules and not (self._spec.liberty or _CELL.fullmatch(name)):
                raise InputError(self._unbound(name, f"{as_user_paths(file)}:{line}"), self._blame)
        return (self._store.path(made.tree) / OUTPUT).read_bytes()

    def _unbound(self, name: str, place: str) -> str:
        start = f'has an instance of the component "{name}" at {place}'
        if found := self._entities.get(name.lower()):
            return f'{start}, which does not see its entity. Add "use {found[0]}.all;" there.'
        hint = suggest(name, {*self._entities, *self._modules})
        return f"{start}, and its sources have no such entity or module.{hint}"

    @property
    def _blame(self) -> tuple[str]:
        return ("sources" if self._spec.sources else "core",)

    def _standards(self) -> tuple[str, ...]:
        """GHDL reads all files by one standard, so the newest that any asks for comes first."""
        if self._spec.vhdl.standard:
            return (_STANDARDS[self._spec.vhdl.standard[-2:]],)
        kinds = (kind for _, kind in self._design.sources.files if kind.startswith("vhdl"))
        asked = {_STANDARDS.get(kind[-2:]) for kind in kinds}
        if "19" in asked or "08" in asked:
            return ("19" if "19" in asked else "08",)
        return ("93c", "08") if "93c" in asked else ("08", "93c")

    def _with(self, design: Design, modules: Mapping[str, bytes]) -> Design:
        """The VHDL stays in the tree, as findings quote it."""
        root = self._store.path(design.sources.tree)
        files = {p.relative_to(root).as_posix(): p for p in root.rglob("*") if p.is_file()}
        made = {f"{GENERATED}/leakline/vhdl/{name}.sv": text for name, text in modules.items()}
        listed = (*design.sources.files, *((name, "systemVerilogSource") for name in made))
        tree = self._store.add_files({**files, **made})
        return replace(design, sources=replace(design.sources, tree=tree, files=listed))


def _interface(module: str) -> list[str]:
    """The words of a module's header and of its parameters' declarations."""
    header = re.split(r"\)\s*+;", module, maxsplit=1)[0]
    text = " ".join([header, *re.findall(r"\bparameter\b[^;]*+", module)])
    return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", text)))


def _libraries(code: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Files that are given no library go into the only one that is named and has no file."""
    named = {name for each in code.values() for name in text.libraries(each)}
    empty = named - {library.lower() for library in given.values()}
    used = {name for name in empty if any(f"{name}." in each for each in code.values())}
    default = used.pop() if len(used) == 1 else "work"
    return {name: given.get(name, default).lower() for name in code}


def _entities(
    code: Mapping[str, str], libraries: Mapping[str, str]
) -> dict[str, tuple[str, text.Entity]]:
    """With the library of each. GHDL would take the last of two units of one name."""
    files: dict[tuple[str, str], str] = {}
    for name, source in code.items():
        for unit in text.units(source):
            if (other := files.setdefault((libraries[name], unit), name)) != name:
                both = " and in ".join(as_user_paths(posixpath.normpath(f)) for f in (other, name))
                raise InputError(f'has "{unit}" both in {both}. Leave one out.', ("sources",))
    return {e.name: (libraries[n], e) for n, source in code.items() for e in text.entities(source)}

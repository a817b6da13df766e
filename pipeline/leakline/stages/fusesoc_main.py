"""FuseSoC as far as its description of a design, as a program for the sandbox.

It adds what cores written for lowRISC's fork expect: empty keys, a list of all cores among a
generator's input, and the dependencies of generated cores. FuseSoC has no hooks for these, so this
overrides private methods of the pinned version. It imports nothing of leakline.
"""

# mypy: allow-subclassing-any

import json
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from fusesoc import coremanager, edalizer
from fusesoc.capi2.coreparser import Core2Parser
from fusesoc.config import Config
from fusesoc.coremanager import CoreManager, DependencyError
from fusesoc.edalizer import Edalizer, Ttptttg
from fusesoc.fusesoc import Fusesoc
from fusesoc.library import Library
from fusesoc.utils import yaml_fwrite
from fusesoc.vlnv import Vlnv

_Core = Any
_PRIMGEN = "lowrisc:prim:primgen"
_GENERIC = "lowrisc:prim_generic:"
_CONDITION = re.compile(r"(?<![\w!])(?!tool_|target_|is_toplevel\b)(\w++)\s*+\?\s*+\(")

_log = logging.getLogger("fusesoc")


class _UnknownError(Exception):
    """Its arguments are a key of the manifest, a name that nothing has, and who needs it."""


class _MissingInputsError(Exception):
    """Its argument is what generators need that the folder does not have yet."""


class _Parser(Core2Parser):
    def read(self, core_file: str, validate_core: bool = True) -> Any:
        try:
            core = super().read(core_file, validate_core=False)
        except yaml.YAMLError as error:  # FuseSoC would stop, though the core may be unused.
            raise SyntaxError(str(error)) from None
        _drop_empty(core)
        for section in "filesets", "targets", "parameters":
            entries = core.get(section) if isinstance(core, dict) else None
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                entries[name] = entry = {} if entry is None else entry  # type: ignore[index]
                _drop_empty(entry)
                if isinstance(entry, dict) and entry.get("datatype") == "string":
                    entry["datatype"] = "str"
        self.validate(core)
        return core


def _drop_empty(section: object) -> None:
    if isinstance(section, dict):
        for key in [key for key, value in section.items() if value is None]:
            del section[key]


class _Manager(CoreManager):
    def find_cores(self, library: Any, ignored_dirs: Any) -> list[_Core]:
        """Of two with one name the last is kept, and the file system's order must not decide."""
        found = super().find_cores(library, ignored_dirs)
        return sorted(found, key=lambda core: str(core.core_file), reverse=True)


class _Call(Ttptttg):
    """One run of a generator."""

    cores: dict[str, Any]

    def _run(self, generator_cwd: str) -> None:
        # Only now, as the output's folder is named by a hash of the input, and these paths vary.
        self.generator_input["cores"] = self.cores
        super()._run(generator_cwd)


class _Design(Edalizer):
    def __init__(self, top: _Core, flags: dict[str, Any], manager: Any, order: Any) -> None:
        super().__init__(top.name, flags, order["work"], manager)
        self.notes: list[str] = []
        self._db = manager.db
        self._shown = {tuple(each) for each in order["shown"] or ()}
        self._shows_all = order["shown"] is None
        self._used: dict[str, _Core] = {}
        self._visited: set[str] = set()
        self._owners: dict[str, _Core] = {}
        self._listing: dict[str, Any] = {}

    def check_complete(self, top: _Core) -> None:
        """The solver's own account of a missing core is hard to read."""
        try:
            self.resolved_cores  # noqa: B018
        except DependencyError:
            providers: dict[str, list[_Core]] = {}
            for core in self.discovered_cores:
                for name in core.name, *core.get_virtuals(self._core_flags(core)):
                    providers.setdefault(name.vln_str(), []).append(core)
            cores = [top]
            for core in cores:
                for name in (name.vln_str() for name in self._depends(core)):
                    if name not in providers:
                        raise _UnknownError("core", name, core.name.vln_str()) from None
                    if len(providers[name]) == 1 and all(
                        c is not providers[name][0] for c in cores
                    ):
                        cores += providers[name]
            raise

    def choose_virtuals(self) -> None:
        """Left to itself FuseSoC takes any provider, such as the primitives for an FPGA."""
        generic: dict[str, str] = {}
        while more := {
            virtual: name
            for virtual, (_, names) in self._undecided().items()
            for name in names
            if name.startswith(_GENERIC) and virtual not in generic
        }:
            generic |= more
            self._db._mapping = {**self._db._mapping, **more}
            self._db._solver_cache_invalidate_all()
        if generic:
            self.notes.append(
                f"No mapping chooses among lowRISC's primitives, so {_GENERIC}* were used."
            )
        for virtual, (chosen, names) in self._undecided().items():
            self.notes.append(
                f"FuseSoC took {chosen} for the virtual core {virtual}, and could as well have "
                f"taken {' or '.join(n for n in names if n != chosen)}. Choose one with mapping."
            )

    def unset_flags(self) -> list[str]:
        """Those that would add something to the design's cores, the most often asked for first."""
        files = (Path(core.core_file) for core in self._used.values())
        lines = (line for f in dict.fromkeys(files) for line in f.read_bytes().splitlines())
        code = (line.partition(b"#")[0].decode("latin-1") for line in lines)
        asked = Counter(flag for line in code for flag in _CONDITION.findall(line))
        return [flag for flag, _ in asked.most_common() if flag not in self.flags]

    def _undecided(self) -> dict[str, tuple[str, list[str]]]:
        """The provider that was taken and all that could be, where no core asks for one."""
        providers: dict[str, set[str]] = {}
        for core in self.discovered_cores:
            for virtual in core.get_virtuals(self._core_flags(core)):
                providers.setdefault(virtual.vln_str(), set()).add(core.name.vln_str())
        cores = self.resolved_cores
        asked = {name.vln_str() for core in cores for name in self._depends(core)}
        free = {core.name.vln_str() for core in cores[:-1]} - asked
        return {
            virtual: (chosen, sorted(names))
            for virtual, names in sorted(providers.items())
            for chosen in names & free
            if virtual in asked and len(names) > 1
        }

    def _depends(self, core: _Core) -> list[Any]:
        names: list[Any] = core.get_depends(self._core_flags(core))
        for name in names:
            self._db._mapping_apply(name)
        return names

    def run_generators(self) -> None:
        solution = self.resolved_cores
        for core in solution:
            self._register(core)
        self._check_inputs(solution)
        for core in solution:
            self._visit(core)

    def _register(self, core: _Core) -> None:
        flags = self._core_flags(core)
        for name in core.name, *core.get_virtuals(flags):
            self._used.setdefault(name.vln_str(), core)
        for name, generator in core.get_generators(flags).items():
            self.generators[name], self._owners[name] = generator, core

    def _visit(self, core: _Core) -> None:
        """Lists a core after its dependencies, and after those of the cores that it generates."""
        if str(core.name) in self._visited:
            return
        self._visited.add(str(core.name))
        for other in self._dependencies(core):
            self._visit(other)
        self._check_inputs([core])
        made = [each for call in self._calls(core) for each in self._generate(core, call)]
        for each in made:
            self._visited.add(str(each.name))
            self._register(each)
            core.direct_deps.append(str(each.name))
        for other in [other for each in made for other in self._dependencies(each)]:
            if not self._needs(other, core, set()):
                self._visit(other)
        self._resolved_or_generated_cores += [core, *made]

    def _needs(self, core: _Core, other: _Core, seen: set[str]) -> bool:
        seen.add(str(core.name))
        return core is other or any(
            self._needs(each, other, seen)
            for each in self._dependencies(core)
            if str(each.name) not in seen
        )

    def _dependencies(self, core: _Core) -> Iterator[_Core]:
        for name in self._depends(core):
            if name.vln_str() not in self._used:
                try:
                    found = self._db.find(name)
                except DependencyError:  # FuseSoC itself passes over all of them.
                    self.notes.append(f"{core.name} depends on {name}, which was not found.")
                    continue
                found.setup()
                self._register(found)
                self._used[name.vln_str()] = found
            yield self._used[name.vln_str()]

    def _calls(self, core: _Core) -> list[Any]:
        return list(core.get_ttptttg(self._core_flags(core)))

    def _generate(self, core: _Core, asked: Any) -> list[_Core]:
        call = _Call(asked, core, self.generators, self.work_root)
        call.cores = self._listing = self._listing or self._list_cores()
        try:
            made = call.generate()
        except (RuntimeError, OSError) as error:
            raise RuntimeError(
                f"The generator {asked['generator']} failed for {core.name}: {error}"
            ) from None
        for each in made:
            each.pos = call.pos
        return sorted(made, key=lambda each: str(each.core_file))

    def _list_cores(self) -> dict[str, Any]:
        return {
            str(core.name): {
                "capi_version": core.capi_version,
                "core_filepath": str(Path(core.core_file).absolute()),
                "core_root": str(Path(core.core_root).absolute()),
                "used": self._used.get(core.name.vln_str()) is core,
                "files": self._files(core),
            }
            for core in sorted(self.discovered_cores, key=lambda core: str(core.name))
        }

    def _files(self, core: _Core) -> list[str]:
        try:
            return [str(file["name"]) for file in core.get_files(self._core_flags(core))]
        except SyntaxError:  # It matters only if the core is used, and is reported then.
            return []

    def _check_inputs(self, cores: list[_Core]) -> None:
        if self._shows_all:
            return
        calls = {(c.core_root, call["generator"]) for c in cores for call in self._calls(c)}
        needed = {each for call in calls for each in self._inputs(*call)}
        if missing := needed - self._shown:
            raise _MissingInputsError(sorted(missing))

    def _inputs(self, caller: str, generator: str) -> Iterator[tuple[str, bool]]:
        """Paths, each with whether the generator may read beyond it."""
        if (owner := self._owners.get(generator)) is None:
            return
        if owner.name.vln_str() != _PRIMGEN:
            yield from ((os.path.normpath(folder), True) for folder in (caller, owner.core_root))
            return
        # It reads its templates, and the ports of the generic implementations.
        script = Path(owner.core_root, self.generators[generator]["command"])
        yield os.path.normpath(script.parent), False
        for core in self.discovered_cores:
            for file in self._files(core) if str(core.name).startswith(_GENERIC) else ():
                yield os.path.normpath(Path(core.core_root, file)), False


def _find(manager: Any, name: str, key: str) -> _Core:
    if ":" not in name:
        cores = manager.db.find()
        named = sorted({c.name.vln_str() for c in cores if c.name.name.lower() == name.lower()})
        if len(named) > 1:
            raise RuntimeError(f"'{name}' is ambiguous. It could be {' or '.join(named)}.")
        name = named[0] if named else name
    try:
        return manager.get_core(Vlnv(name))
    except DependencyError:
        raise _UnknownError(key, name, "") from None


def _design(order: dict[str, Any]) -> _Design:
    # FuseSoC would make a parser for each run of a generator, and compile its schema again.
    parser = _Parser()
    coremanager.Core2Parser = edalizer.Core2Parser = lambda *_, **__: parser
    manager = _Manager(Config(order["config"], create_if_missing=False))
    for root in order["roots"]:
        manager.add_library(Library(root, root), [])
    mappings = [str(_find(manager, name, "mapping").name) for name in order["mapping"]]
    manager.db.mapping_set(mappings)
    core, target = _find(manager, order["core"], "core"), order["target"] or "default"
    if target not in core.get_data({}).targets:
        raise _UnknownError("target", target, "")
    given = {name.lstrip("+-"): not name.startswith("-") for name in order["flags"]}
    flags = {**core.get_flags(target), **given, "target": target, "tool": "verilator"}
    try:
        core.get_toplevel(flags)
    except SyntaxError:
        if order["target"] is not None:
            raise
        # A core that is meant only to be depended on.
        manager.add_library(Library(order["user"], order["user"]), [])
        core = _find(manager, order["user_core"], "core")
        flags = {**given, "target": target, "tool": "verilator"}
    design = _Design(core, flags, manager, order)
    design.check_complete(core)
    design.choose_virtuals()
    return design


def _describe(order: dict[str, Any]) -> dict[str, Any]:
    try:
        design = _design(order)
        design.run()
    except _UnknownError as error:
        return {"unknown": list(error.args)}
    except _MissingInputsError as error:
        return {"wanted": [list(each) for each in error.args[0]]}
    design.export()
    design.apply_filters([])
    notes = list(dict.fromkeys(design.notes))
    return {**design.edam, "notes": notes, "unset_flags": design.unset_flags()}


def main() -> None:
    order = json.loads(Path(sys.argv[1]).read_bytes())
    Fusesoc.init_logging(verbose=False, monochrome=True)
    Path(order["work"]).mkdir()
    try:
        described = _describe(order)
    except DependencyError as error:
        _log.error("Failed to resolve dependencies. %s", error.msg or f"{error} was not found.")
        sys.exit(1)
    except (SyntaxError, RuntimeError, ValueError, OSError) as error:
        _log.error("%s", error)
        sys.exit(1)
    yaml_fwrite(order["description"], described)


if __name__ == "__main__":
    main()

"""From a core's name to its files, by FuseSoC.

FuseSoC sees only the core files, so an edit to RTL or firmware resolves nothing again. If a
generator is due, the stage stops and says what else it wants: see ``project/cores.py``.
"""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from leakline.errors import InputError, Key, suggest
from leakline.manifest.scalars import verilog_literal
from leakline.stages import core_names
from leakline.stages import edam as descriptions
from leakline.stages.base import Stage, Workspace, check_size
from leakline.stages.sources import DATA, GENERATED, REPOSITORY, as_user_paths
from leakline.store import Tree
from leakline.tools import confinement, runner, toolchain

__all__ = ["OWN_CORE", "Listed", "Resolve", "Resolved", "core_file"]

OWN_CORE = "leakline:generated:top"
"""The name of a core that :func:`core_file` writes."""

_RUNTIME = "leakline:sw:runtime"
_WORK = ".leakline"
_MAIN = Path(__file__).with_name("fusesoc_main.py")
_DESCRIPTION = f"{_WORK}/design.eda.yml"
_REPLACED = re.compile(
    r"^(?>.*?Replacing )(\S++) in (?>((repo|lib/[^/\s]++)\b.*?) with the version found in )"
    r"(\3(?:/.*)?)$",
    re.M,
)
_MOST_CORE_BYTES = 8 << 20
"""Read for the sake of a hint."""
_MALFORMED = (yaml.YAMLError, ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Listed:
    path: str
    """As in a :class:`~leakline.stages.sources.Sources` tree."""
    kind: str
    include_dir: str | None
    """For an include file, the folder to search."""
    library: str = ""
    """That of a VHDL file, if the core names one."""


@dataclass(frozen=True)
class Resolved:
    files: tuple[Listed, ...]
    made: Tree
    """The files that FuseSoC generated or copied, and so the repository does not have."""
    top: str
    """Empty if the core names none."""
    parameters: tuple[tuple[str, str], ...]
    defines: tuple[tuple[str, str], ...]
    notes: tuple[str, ...] = ()
    wanted: tuple[tuple[str, bool], ...] = ()
    """Paths that generators need, each with whether they may read beyond it. If there are any,
    nothing was resolved yet."""
    unset_flags: tuple[str, ...] = ()
    """Those that the core files ask for, and neither the target nor the variant gives."""


def core_file(files: list[tuple[str, str]], depend: list[str]) -> bytes:
    """A core of these paths and file types, to be kept at the root of the tree."""
    fileset: dict[str, Sequence[object]] = {
        "files": [{core_names.escaped(path): {"file_type": kind}} for path, kind in files],
        "depend": depend,
    }
    fileset = {key: entries for key, entries in fileset.items() if entries}
    target = {"filesets": ["all"], "toplevel": "top"}
    flow = {"flow": "generic", "flow_options": {"tool": "verilator"}}
    core = {"name": OWN_CORE, "filesets": {"all": fileset}, "targets": {"default": target | flow}}
    return b"CAPI=2:\n" + yaml.safe_dump(core).encode()


@dataclass(frozen=True)
class Resolve(Stage[Resolved]):
    cores: Tree
    roots: tuple[str, ...]
    """Folders of the tree to search. A later one's core replaces an earlier one's."""
    core: str
    target: str | None
    at: tuple[Key, ...]
    """The section of the variant that has ``core`` and ``target``."""
    flags: tuple[str, ...] = ()
    mapping: tuple[str, ...] = ()
    shown: tuple[tuple[str, bool], ...] | None = None
    """What ``cores`` has of :attr:`Resolved.wanted`. None if there is no more to be had."""

    output = Resolved
    tools = ("fusesoc",)
    code = (
        "stages/resolve.py",
        "stages/fusesoc_main.py",
        "stages/edam.py",
        "stages/core_names.py",
        "stages/sources.py",
        "manifest/scalars.py",
    )

    def run(self, space: Workspace) -> Resolved:
        shutil.copytree(space.store.path(self.cores), space.folder, dirs_exist_ok=True)
        work = space.folder / _WORK / "work"
        finished = self._set_up(space.folder)
        described = space.folder / _DESCRIPTION
        if finished.status != 0 or not described.is_file():
            raise self._explain(finished, space.folder)
        try:
            edam = descriptions.read(described)
            if "unknown" in edam:
                key, name, user = map(str, edam["unknown"])
                raise self._unknown(key, name, user, finished.log, space.folder)
            if wanted := tuple((str(path), bool(far)) for path, far in edam.get("wanted", ())):
                return Resolved((), space.store.add_files({}), "", (), (), wanted=wanted)
            edam["notes"] += self._check_unique(finished.log, edam["dependencies"], space.folder)
            return self._resolved(edam, work, space)
        except _MALFORMED as error:
            message = f"cannot be resolved, as FuseSoC's description is unusable: {error!s:.200}"
            raise InputError(message, (*self.at, "core")) from None

    def _resolved(self, edam: dict[str, Any], work: Path, space: Workspace) -> Resolved:
        listed, made = [], {}
        for entry in edam.get("files", []):
            path, name = _locate(entry["name"], work, space.folder)
            name = core_names.unescaped(name) if self.core == OWN_CORE else name
            if name.startswith(f"{GENERATED}/"):
                made[name] = path
                if entry.get("file_type", "user") == "user" and path.is_relative_to(work):
                    made[f"{DATA}/{path.relative_to(work)}"] = path
            folder = entry.get("include_path")
            include = _locate(folder, work, space.folder)[1] if folder else os.path.dirname(name)  # noqa: PTH120
            kind = entry.get("file_type", "user")
            searched = include if entry.get("is_include_file") else None
            listed.append(Listed(name, kind, searched, str(entry.get("logical_name") or "")))
        defaults = edam.get("parameters", {})
        given = _defaults(defaults, "vlogparam")
        if any(each.kind.startswith("vhdl") for each in listed):
            given += _defaults(defaults, "generic")
        parameters = {name: _literal(value) for name, value in given}
        defines = {
            name: "1" if value is True else str(value)
            for name, value in _defaults(defaults, "vlogdefine")
            if value is not False
        }
        made = {name: path for name, path in made.items() if path.is_file()}
        check_size(made.values(), "generated files")
        return Resolved(
            files=tuple(listed),
            made=space.store.add_files(made),
            top="" if OWN_CORE in str(edam["dependencies"]) else str(edam["toplevel"]),
            parameters=tuple((_options(edam, "-G") | parameters).items()),
            defines=tuple((_options(edam, "-D") | defines).items()),
            notes=(*descriptions.left_out(edam), *(f"{n!s:.400}" for n in edam["notes"][:10])),
            unset_flags=tuple(f"{flag!s:.80}" for flag in edam["unset_flags"][:100]),
        )

    def _set_up(self, folder: Path) -> runner.Finished:
        home, user = folder / _WORK / "home", f"{_WORK}/user"
        for each in home, folder / user:
            each.mkdir(parents=True, exist_ok=True)
        (folder / _WORK / "FUSESOC_IGNORE").touch()
        (home / "fusesoc.conf").touch()
        (folder / user / "top.core").write_bytes(core_file([], [self.core]))
        order = {
            "config": str(home / "fusesoc.conf"),
            "roots": [root for root in self.roots if (folder / root).is_dir()],
            "work": f"{_WORK}/work",
            "description": _DESCRIPTION,
            "user": user,
            "user_core": OWN_CORE,
            **{key: getattr(self, key) for key in ("core", "target", "flags", "mapping", "shown")},
        }
        (home / "order.json").write_text(json.dumps(order))
        # Generators are Python programs that expect FuseSoC's own environment, and primgen's
        # output has the order of a set.
        path = f"{Path(sys.executable).parent}{os.pathsep}{toolchain.environment()['PATH']}"
        finished = runner.run(
            [sys.executable, "-P", "-B", _MAIN, home / "order.json"],
            cwd=folder,
            env={"PATH": path, "HOME": str(home), "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"},
            reads=[_MAIN, *confinement.python()],
        )
        return replace(finished, program="fusesoc")

    def _unknown(self, key: str, name: str, user: str, log: str, folder: Path) -> InputError:
        if key == "target":
            targets = _cores_in(folder, self.core).get(self.core, ())
            message = f'has the target "{name}", which {self.core} lacks.'
            return InputError(message + suggest(self.target or "", targets), (*self.at, key))
        message = f'uses the core "{name}", which is in neither repository nor libraries.'
        if user:
            key = "sources" if self.core == OWN_CORE else key
            message = (
                f'needs the core "{name}" for {user}, and it is in neither repository nor '
                "libraries.\nAdd a library that has it, or widen a library's path."
            )
        known, unreadable = _cores_in(folder, name), _unreadable(log, folder)
        others = known.keys() - {name, user, OWN_CORE}
        hint = suggest(name, others)
        if not hint.startswith("\nDid you mean"):
            # The runtime is always there, and is nobody's design.
            listed = suggest(name, others - {_RUNTIME}) or "\nThey have no core file."
            hint = "" if user or unreadable else listed
        return InputError(message + hint + unreadable, (*self.at, key))

    def _explain(self, finished: runner.Finished, folder: Path) -> Exception:
        log = as_user_paths(finished.log.replace(f"{folder}/", ""))
        before, error, after = f"\n{log}".rpartition("\nERROR: ")
        if not error:
            return finished.failure()
        lines, hint = after.strip().splitlines()[:8], _unreadable(finished.log, folder)
        if after.startswith("The generator"):
            said = before.rpartition("INFO: Generating ")[2].splitlines()[1:]
            lines, hint = [*lines, *said[-8:]], ""
            if said and said[-1].startswith("ModuleNotFoundError"):
                hint = "\nIf that is a package, install it in the Python that runs leakline."
        why = "\n  ".join(line[:300] for line in lines)
        key = "sources" if self.core == OWN_CORE else "core"
        return InputError(f"cannot be resolved by FuseSoC:\n  {why}{hint}", (*self.at, key))

    def _check_unique(self, log: str, used: dict[str, object], folder: Path) -> list[str]:
        """Of two copies in the repository, the stale one could be assessed for the new.

        A library cannot be mended by its user, so there they only give notes.
        """
        notes = []
        for name, dropped, root, kept in _REPLACED.findall(log.replace(f"{folder}/", "")):
            if name not in used:
                continue
            first, second = (as_user_paths(f"{place}/") or "./" for place in (kept, dropped))
            both = f"{name}, which is both in {first} and in {second}."
            if root == REPOSITORY:
                raise InputError(
                    f"needs the core {both}\n"
                    "Put an empty file named FUSESOC_IGNORE in the folder that is not meant.",
                    (*self.at, "core"),
                )
            notes.append(f"Used the first copy of {both} The library's ignore can choose.")
        return notes


def _unreadable(log: str, folder: Path) -> str:
    log = as_user_paths(log.replace(f"{folder}/", ""))
    return "".join(
        f"\nFuseSoC could not read {' '.join(why.split())[:300]}"
        for why in re.findall(r"Ignoring file (.*?)(?=^[A-Z]+: |\Z)", log, re.S | re.M)[:3]
    )


def _locate(name: str, work: Path, root: Path) -> tuple[Path, str]:
    """A path that FuseSoC gave, and its name in the tree."""
    path = Path(os.path.normpath(work / name))
    if path.is_relative_to(root / _WORK):
        return path, f"{GENERATED}/{path.relative_to(root / _WORK)}"
    return path, os.path.relpath(path, root)


def _defaults(parameters: dict[str, Any], kind: str) -> list[tuple[str, object]]:
    return [
        (name, parameter["default"])
        for name, parameter in parameters.items()
        if parameter.get("paramtype") == kind and parameter.get("default") is not None
    ]


def _options(edam: dict[str, Any], flag: str) -> dict[str, str]:
    """What a target defines with ``-D``, or sets with ``-G``, among its options for Verilator."""
    given = descriptions.verilator_options(edam)
    try:
        words = shlex.split(" ".join(given))
    except ValueError:
        words = given
    settings = [word.removeprefix(flag) for word in words if word.startswith(flag)]
    if flag == "-D":
        settings += [
            s for word in words if word.startswith("+define+") for s in word.split("+")[2:]
        ]
    parts = (setting.partition("=") for setting in settings if setting)
    return {name: value if equals else "1" for name, equals, value in parts}


def _literal(value: object) -> str:
    if isinstance(value, str):
        return f'"{value.strip(chr(34))}"'
    return verilog_literal(str(value))


def _cores_in(folder: Path, like: str) -> dict[str, list[str]]:
    """The targets of each core. A name has a version only if ``like`` has one."""
    cores, size, allowance = {}, 0, descriptions.Allowance()
    for file in folder.rglob("*.core"):
        try:
            if (size := size + file.stat().st_size) > _MOST_CORE_BYTES:
                break
            core = descriptions.read(file, allowance)
            name = ":".join(core["name"].split(":")[: max(3, like.count(":") + 1)])
            cores[name] = [str(target) for target in core.get("targets", ())]
        except (*_MALFORMED, OSError):
            continue
    return cores

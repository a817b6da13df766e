"""Collects the files that a design or its firmware is built from, and no others."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from leakline.errors import InputError, Key
from leakline.manifest.document import Quoted
from leakline.manifest.load import Variant
from leakline.manifest.schema import Firmware, VariantSpec
from leakline.patterns import matches
from leakline.project.checkout import RUNTIME, Checkout
from leakline.project.cores import hinting_at, with_generators
from leakline.project.tables import reject_absolute, with_tables, without_comments
from leakline.stages.base import Stage
from leakline.stages.resolve import OWN_CORE, Resolve, Resolved, core_file
from leakline.stages.sources import DATA, LIBRARIES, Design, Sources, as_user_paths
from leakline.store import Store
from leakline.vhdl.design import VhdlDesign

__all__ = ["Gatherer"]

_KINDS = {
    ".v": "verilogSource",
    ".sv": "systemVerilogSource",
    ".vhd": "vhdlSource",
    ".vhdl": "vhdlSource",
    ".vlt": "vlt",
    ".c": "cSource",
    ".s": "asmSource",
    ".ld": "linkerScript",
    ".lds": "linkerScript",
}
_HEADERS = (".vh", ".svh", ".h", ".inc")
_CXX = (".cc", ".cpp", ".cxx")
_FLAGS = {"true": "1", "false": None}

_INCLUDE = re.compile(rb"""(?:`include|\#\s*include|\.include|\.incbin)\s*(?:["<]([^">\n]+)|\S)""")


class Gatherer:
    def __init__(
        self,
        variant: Variant,
        checkout: Checkout,
        store: Store,
        run: Callable[[Stage[Any]], Any],
    ) -> None:
        self._variant, self._checkout, self._store = variant, checkout, store
        self._run = run
        self.notes: list[str] = []
        self.unset_flags: tuple[str, ...] = ()
        self.spec = variant.spec
        """After :meth:`design`, with the names of VHDL as waveforms have them."""
        self.top_is_vhdl = False

    def design(self) -> Design:
        spec = self._variant.spec
        sources, resolved = self._gather(spec, (), [])
        self.unset_flags = resolved.unset_flags
        if not (sources.hdl or sources.vhdl):
            key = "sources" if spec.sources else "core"
            with hinting_at(self.unset_flags):
                raise InputError("has no Verilog, SystemVerilog or VHDL file.", (key,))
        if not (top := spec.top or resolved.top):
            message = f"needs top, the module that is measured, as {spec.core} names no toplevel."
            raise InputError(message, ("core",))
        # A target's parameters are those of its own top, which may be a test bench.
        own = resolved.top.rpartition(".")[2].lower() if sources.vhdl else resolved.top
        is_own = own in ("", top.rpartition(".")[2].lower() if sources.vhdl else top)
        defaults = dict(resolved.parameters) if is_own else {}
        design = Design(sources, top, tuple((defaults | spec.parameters).items()))
        if sources.vhdl:
            design = self._translate(design, resolved)
        if design.parameters:
            self._reject_names(sources)
        return design

    def _translate(self, design: Design, resolved: Resolved) -> Design:
        libraries = {entry.path: entry.library for entry in resolved.files if entry.library}
        for library, texts in self.spec.vhdl.libraries.items():
            at = ("vhdl", "libraries", library)
            for name in self._files(at, texts):
                if name not in design.sources.vhdl:
                    message = (
                        f'puts "{as_user_paths(name)}" in {library}, and it is no VHDL source.'
                    )
                    raise InputError(f"{message}\nList it under sources too.", at)
                libraries[name] = library
        root = self._store.path(design.sources.tree)
        vhdl = VhdlDesign(
            design, self.spec, libraries, self._store, lambda n: self._checkout.read(n, root / n)
        )
        self.spec, self.top_is_vhdl = vhdl.spec(), vhdl.has_top
        self.notes += vhdl.notes()
        return vhdl.translated(self._run)

    def firmware(self, firmware: Firmware) -> Sources:
        return self._gather(firmware, ("firmware",), ["leakline:sw:runtime"])[0]

    def plugin(self, name: str, texts: list[str]) -> Sources:
        """The C++ of one of Spike's plug-ins."""
        at = ("spike", "plugins", name)
        named, files = self._names(at, texts), {}
        for index, file in enumerate(named):
            if (path := self._checkout.find(file)) is None or not path.is_file():
                message = f'lists the folder "{as_user_paths(file)}". Name each of its files.'
                raise InputError(message, (*at, index))
            files[file] = path
        units = [(file, "cppSource") for file in files if file.endswith(_CXX)]
        if not units:
            raise InputError(f'has the plug-in "{name}" with no {" or ".join(_CXX)} file.', at)
        folders = list(dict.fromkeys(posixpath.dirname(file) for file in named))
        self._follow_includes(files, folders)
        return Sources(self._store.add_files(files), tuple(units), tuple(folders), ())

    def _gather(
        self, section: VariantSpec | Firmware, at: tuple[Key, ...], depend: list[str]
    ) -> tuple[Sources, Resolved]:
        include_dirs = self._names((*at, "include"), section.include)
        named = self._files((*at, "sources"), section.sources)
        resolved = with_generators(
            self._stage(section, named, at, depend), self._checkout, self._store, self._run
        )
        self.notes += resolved.notes
        blame = (*at, "sources" if named else "core")

        made = self._store.path(resolved.made)
        files = {p.relative_to(made).as_posix(): p for p in made.rglob("*") if p.is_file()}
        for entry in resolved.files:
            path = files.get(entry.path) or self._checkout.find(entry.path)
            if path is None or not path.is_file():
                shown, hint = as_user_paths(entry.path), self._checkout.nearest(entry.path)
                if path is not None:
                    raise InputError(f'lists the folder "{shown}". Name each of its files.', blame)
                raise InputError(f'needs "{shown}", and there is no such file.{hint}', blame)
            files[entry.path] = path
            if entry.include_dir is not None:
                include_dirs.append(entry.include_dir)
            elif entry.path.endswith(_HEADERS):
                include_dirs.append(posixpath.dirname(entry.path))
            elif entry.kind == "user":
                files.setdefault(f"{DATA}/{posixpath.basename(entry.path)}", path)
        include_dirs = list(dict.fromkeys(include_dirs))
        included = self._follow_includes(files, include_dirs)
        kinds = {entry.path: entry.kind for entry in resolved.files if entry.include_dir is None}
        defines = dict(resolved.defines) | section.defines
        contents: Mapping[str, Path | bytes] = files
        if isinstance(section, VariantSpec):
            # A header that is listed and never included has macros for the files that follow it.
            headers = (name for name in named if name.endswith((".vh", ".svh")))
            kinds |= {name: "systemVerilogSource" for name in headers if name not in included}
            # To `ifdef, a macro whose text is "false" is defined.
            flags = ((name, _FLAGS.get(text.lower(), text)) for name, text in defines.items())
            defines = {name: text for name, text in flags if text is not None}
            settings = [
                *(dict(resolved.parameters) | section.parameters).values(),
                *defines.values(),
            ]
            home = self._checkout.name(self._variant.find("top"), ".")
            contents = with_tables(
                files, settings, home, include_dirs, self._search, self._checkout.read
            )
        sources = Sources(
            tree=self._store.add_files(contents),
            files=tuple(kinds.items()),
            include_dirs=tuple(include_dirs),
            defines=tuple(defines.items()),
        )
        return sources, resolved

    def _reject_names(self, sources: Sources) -> None:
        """The tools would pass an enum's label as a string, whose last bits select another."""
        for name, literal in self._variant.spec.parameters.items():
            word = literal.strip('"')
            quoted = isinstance(self._variant.find("parameters", name).content, Quoted)
            if quoted or word == literal or not re.fullmatch(r"(\w+::)?\w+", word):
                continue
            label = re.compile(rb"\b%b\b" % re.escape(word.rpartition(":")[2]).encode())
            files = (path for path in self._store.path(sources.tree).rglob("*") if path.is_file())
            texts = (without_comments(self._checkout.read(path.name, path)) for path in files)
            found = [(literal.encode() in text, bool(label.search(text))) for text in texts]
            if any(named for _, named in found) and not any(string for string, _ in found):
                raise InputError(
                    f'sets "{name}" to {word}, a name in the RTL, which a parameter cannot take.\n'
                    "Give its number, or put it in quotes if a string is meant.",
                    ("parameters", name),
                )

    def _names(self, at: tuple[Key, ...], texts: list[str]) -> list[str]:
        node = self._variant.find(*at)
        return [self._checkout.name(node.find((n,)), text) for n, text in enumerate(texts)]

    def _files(self, at: tuple[Key, ...], texts: list[str]) -> list[str]:
        """A ``*`` in a file's name adds, by name, the files that match and are not yet listed."""
        files: list[str] = []
        for index, text in enumerate(texts):
            node = self._variant.find(*at, index)
            cut = max(text.rfind("/"), text.rfind("\\"), text.find(":")) + 1
            if "*" in text[:cut]:
                raise node.place.error(f'"{text}" has a * in a folder. Only a file\'s name may.')
            if "*" not in text:
                files.append(self._checkout.name(node, text))
                continue
            listed = self._checkout.listing(self._checkout.name(node, text[:cut] or "."))
            shown = (file for file in listed if not posixpath.basename(file).startswith("."))
            if not (found := [f for f in shown if matches(posixpath.basename(f), [text[cut:]])]):
                raise node.place.error(f'"{text}" matches no file.')
            known = set(files)
            files += [file for file in found if file not in known]
        return files

    def _stage(
        self,
        section: VariantSpec | Firmware,
        named: list[str],
        at: tuple[Key, ...],
        depend: list[str],
    ) -> Resolve:
        if section.core is not None:
            tree = self._store.add_files(self._checkout.cores())
            stage = Resolve(tree, self._checkout.roots, section.core, section.target, at)
            if isinstance(section, VariantSpec):
                return replace(stage, flags=tuple(section.flags), mapping=tuple(section.mapping))
            return stage
        files = [(name, _KINDS.get(Path(name).suffix.lower(), "user")) for name in named]
        cores: dict[str, Path | bytes] = {"top.core": core_file(files, depend)}
        runtime = f"{LIBRARIES}/{RUNTIME}/runtime.core"
        if depend and (path := self._checkout.find(runtime)):
            cores[runtime] = path
        return Resolve(self._store.add_files(cores), (".",), OWN_CORE, None, at)

    def _follow_includes(self, files: dict[str, Path], include_dirs: list[str]) -> set[str]:
        """Adds and names every file that an include could mean, whichever is then picked."""
        included: set[str] = set()
        pending = [name for name in files if not name.startswith(f"{DATA}/")]
        while pending:
            name = pending.pop()
            folders = [posixpath.dirname(name), *include_dirs]
            for literal in set(
                _INCLUDE.findall(without_comments(self._checkout.read(name, files[name])))
            ):
                if literal:
                    reject_absolute(literal, name)
                    found = self._search(literal.decode(errors="replace"), folders)
                else:  # A macro names the file.
                    listed = [file for folder in folders for file in self._checkout.listing(folder)]
                    found = self._search("", (file for file in listed if file.endswith(_HEADERS)))
                pending += [each for each in found if each not in files]
                files |= found
                included |= found.keys()
        return included

    def _search(self, relative: str, folders: Iterable[str]) -> dict[str, Path]:
        names = (posixpath.normpath(f"{folder}/{relative}") for folder in folders)
        return {n: path for n in names if (path := self._checkout.find(n)) and path.is_file()}

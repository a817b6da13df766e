"""Collects the files that a design or its firmware is built from, and no others."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from leakline.errors import InputError, Key
from leakline.manifest.document import Quoted
from leakline.manifest.load import Variant
from leakline.manifest.schema import Firmware, VariantSpec
from leakline.project.checkout import RUNTIME, Checkout
from leakline.project.tables import reject_absolute, with_tables, without_comments
from leakline.stages.resolve import OWN_CORE, Resolve, Resolved, core_file
from leakline.stages.sources import DATA, LIBRARIES, Design, Sources, as_user_paths
from leakline.store import Store

__all__ = ["Gatherer"]

_KINDS = {
    ".v": "verilogSource",
    ".sv": "systemVerilogSource",
    ".vlt": "vlt",
    ".c": "cSource",
    ".s": "asmSource",
    ".ld": "linkerScript",
    ".lds": "linkerScript",
}
_HEADERS = (".vh", ".svh", ".h", ".inc")
_CXX = (".cc", ".cpp", ".cxx")
_FLAGS = {"true": "1", "false": None}
_VHDL = "has VHDL, which Verilator cannot simulate. Convert it to Verilog, with GHDL for one."

_INCLUDE = re.compile(rb"""(?:`include|\#\s*include|\.include|\.incbin)\s*(?:["<]([^">\n]+)|\S)""")


class Gatherer:
    def __init__(
        self,
        variant: Variant,
        checkout: Checkout,
        store: Store,
        resolve: Callable[[Resolve], Resolved],
    ) -> None:
        self._variant, self._checkout, self._store = variant, checkout, store
        self._resolve = resolve
        self.notes: list[str] = []

    def design(self) -> Design:
        spec = self._variant.spec
        sources, resolved = self._gather(spec, (), [])
        if not sources.hdl:
            key = "sources" if spec.sources else "core"
            raise InputError("has no Verilog or SystemVerilog file.", (key,))
        self._reject_names(sources)
        # A target's parameters are those of its own top, which may be a test bench.
        top = spec.top or resolved.top
        defaults = dict(resolved.parameters) if resolved.top in ("", top) else {}
        return Design(sources, top, tuple((defaults | spec.parameters).items()))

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
        named = self._names((*at, "sources"), section.sources)
        resolved = self._resolve(self._stage(section, named, at, depend))
        self.notes += resolved.notes
        blame = (*at, "sources" if named else "core")
        if any(entry.kind.startswith("vhdl") for entry in resolved.files):
            raise InputError(_VHDL, blame)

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

    def _stage(
        self,
        section: VariantSpec | Firmware,
        named: list[str],
        at: tuple[Key, ...],
        depend: list[str],
    ) -> Resolve:
        if section.core is not None:
            tree = self._store.add_files(self._checkout.cores())
            return Resolve(tree, self._checkout.roots, section.core, section.target, at)
        if any(name.endswith((".vhd", ".vhdl")) for name in named):
            raise InputError(_VHDL, (*at, "sources"))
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

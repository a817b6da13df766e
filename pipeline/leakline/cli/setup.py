"""Commands that help other tools: ``libraries``, ``env`` and ``schema``."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
from pathlib import Path

from leakline.errors import InputError

__all__ = ["register"]


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser("libraries", help="unpack manifests' libraries for plain FuseSoC")
    parser.set_defaults(handler=_libraries)
    parser.add_argument("manifests", nargs="+", type=Path, metavar="MANIFEST")
    parser.add_argument("--into", type=Path, required=True, metavar="DIR", help="one folder each")

    parser = commands.add_parser("env", help="install the tools, and print a PATH that has them")
    parser.set_defaults(handler=_env)

    parser = commands.add_parser("schema", help="print the manifest's JSON Schema")
    parser.set_defaults(handler=_schema)


def _libraries(args: argparse.Namespace) -> int:
    from leakline import manifest
    from leakline.project.libraries import STAMP, export, locate
    from leakline.store import file_digest

    for file in args.manifests:
        loaded = manifest.load(file)
        variants = [v for v in loaded.variants.values() if isinstance(v, manifest.Variant)]
        for name, library in {n: lib for v in variants for n, lib in v.libraries.items()}.items():
            folder, target = locate(library, loaded.repository), args.into / name
            renames = [json.dumps(library.spec.rename)] if library.spec.rename else []
            changes = [*map(file_digest, folder.cores), *renames, *folder.ignored]
            identity = "\n".join([str(folder.root), *changes])
            stamp = target / STAMP
            if target.exists() and not stamp.is_file():
                raise InputError(f"{target} is in the way, and leakline did not make it")
            if library.spec.folder or not target.exists() or stamp.read_text() != identity:
                export(folder, target)
                stamp.write_text(identity)
    return 0


def _env(args: argparse.Namespace) -> int:
    from rich.console import Console

    from leakline.report.display import ProgressDisplay
    from leakline.tools import toolchain

    with ProgressDisplay(Console(stderr=True)) as display:
        toolchain.ensure("verilator", "yosys", "opensta", "clang", listener=display)
    path = f"{toolchain.program('fusesoc').parent}:{toolchain.environment()['PATH']}"
    print(f'export PATH={shlex.quote(path)}:"$PATH"')
    return 0


def _schema(args: argparse.Namespace) -> int:
    from leakline.manifest.editors import json_schema

    json.dump(json_schema(), sys.stdout, indent=2)
    print()
    return 0

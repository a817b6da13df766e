"""GHDL, which conda-forge lacks: the user's own, or else the package of Debian 13."""

import re
from pathlib import Path

from leakline.errors import ToolError
from leakline.tools import debian, runner

__all__ = ["RELEASE", "VERSION", "install", "on_path"]

VERSION = "5.0.1"
"""No other will do, as the netlist that leakline reads changes between versions."""
RELEASE = "trixie"

_REMEDY = f"Put GHDL {VERSION}, with its mcode back end, on PATH as ghdl."

# The package needs a newer C library than older systems have, so it brings its own loader.
_LAUNCHER = """\
#!/bin/sh
root="${{0%/*}}/.."
export GHDL_PREFIX="$root/usr/lib/ghdl/mcode/vhdl"
exec "$root/{loader}" --library-path "{libraries}" "$root/usr/bin/ghdl-mcode" "$@"
"""


def on_path(toolchain: Path) -> Path | None:
    """The ``ghdl`` on PATH, if it is suitable and is not the one in ``toolchain``."""
    program = debian.on_path("ghdl", toolchain)
    return program if program and _is_suitable(program) else None


def install(prefix: Path) -> None:
    if not debian.has_apt():
        raise ToolError(f"GHDL comes from Debian, and there is no apt here.\n{_REMEDY}")
    try:
        debian.unpack("ghdl-mcode", prefix, RELEASE)
        if not _is_suitable(_write_launcher(prefix)):
            raise ToolError(f"it does not run, or is not version {VERSION}")
    except ToolError as error:
        raise ToolError(
            f"the package ghdl-mcode of Debian {RELEASE} could not be installed: {error}\n"
            f"Check that apt can reach Debian's archive. {_REMEDY}"
        ) from None


def _write_launcher(prefix: Path) -> Path:
    loaders = (path for path in prefix.glob("usr/lib/*/ld-linux*") if not path.is_symlink())
    loader = next(loaders, prefix / "ld.so").relative_to(prefix)
    launcher = prefix / "bin" / "ghdl"
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(_LAUNCHER.format(loader=loader, libraries=debian.library_path(prefix)))
    launcher.chmod(0o755)
    return launcher


def _is_suitable(program: Path) -> bool:
    try:
        log = runner.run(
            [program, "--version"], cwd=Path("/"), limits=runner.Limits(seconds=30), trusted=True
        ).log
    except ToolError:
        return False
    return bool(re.match(rf"GHDL {re.escape(VERSION)}\s", log)) and "mcode" in log

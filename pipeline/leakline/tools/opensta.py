"""OpenSTA, which conda-forge lacks: the user's own, or else the distribution's package."""

import re
from pathlib import Path

from leakline.errors import ToolError
from leakline.tools import debian, runner

__all__ = ["OLDEST", "install", "installed_version", "on_path"]

OLDEST = "2.0.17"
"""What Debian and Ubuntu package."""

_REMEDY = f"Put OpenSTA {OLDEST} or later on PATH as sta, or run with --skip ppa."

_LAUNCHER = """\
#!/bin/sh
root="${{0%/*}}/.."
export LD_LIBRARY_PATH="{libraries}" TCL_LIBRARY="$root/{tcl}"
exec "$root/usr/bin/sta" "$@"
"""


def on_path(toolchain: Path) -> tuple[Path, str] | None:
    """The ``sta`` on PATH and its version, unless it is too old or is the one in ``toolchain``."""
    if (program := debian.on_path("sta", toolchain)) is None:
        return None
    try:
        version = _ask_version(program)
    except ToolError:
        return None
    return (program, version) if _numbers(version) >= _numbers(OLDEST) else None


def installed_version(prefix: Path) -> str:
    """The version that :func:`install` put in ``prefix``; before that, the one expected."""
    try:
        return (prefix / "version").read_text()
    except OSError:
        return OLDEST


def install(prefix: Path) -> None:
    """Unpack the package and its libraries into ``prefix``, which needs no root."""
    if not debian.has_apt():
        raise ToolError(
            f"OpenSTA comes from Debian or Ubuntu, and there is no apt here.\n{_REMEDY}"
        )
    try:
        debian.unpack("opensta", prefix)
        (prefix / "version").write_text(_ask_version(_write_launcher(prefix)))
    except ToolError as error:
        raise ToolError(
            f"the opensta package could not be installed: {error}\n"
            f"Check the network and apt's sources (Ubuntu has it in universe). {_REMEDY}"
        ) from None


def _write_launcher(prefix: Path) -> Path:
    """Only sta may see the unpacked libraries, so a script sets their path for it alone."""
    tcl = next(prefix.rglob("init.tcl"), prefix / "init.tcl").parent.relative_to(prefix)
    launcher = prefix / "bin" / "sta"
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(_LAUNCHER.format(libraries=debian.library_path(prefix), tcl=tcl))
    launcher.chmod(0o755)
    return launcher


def _ask_version(program: Path) -> str:
    finished = runner.run(
        [program, "-version"], cwd=Path("/"), limits=runner.Limits(seconds=30), trusted=True
    )
    version = re.fullmatch(r"\d+(\.\d+)+", finished.check().log.strip())
    if version is None:
        raise ToolError(f"{program} -version printed {finished.log[:80]!r}")
    return version[0]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]

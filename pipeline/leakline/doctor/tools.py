"""Whether each tool of the toolchain is there, and runs as it would for a design."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from leakline import disks
from leakline.doctor.finding import Finding
from leakline.errors import DiskFullError, LeaklineError, ToolError
from leakline.progress import Listener
from leakline.tools import installation, runner, toolchain

__all__ = ["examine", "install", "missing"]

_LIMITS = runner.Limits(seconds=120)
_AGAIN = 'Run "leakline doctor --install" to install it afresh.'


def missing() -> list[str]:
    return [name for name in toolchain.available() if not toolchain.is_installed(name)]


def examine() -> Iterator[Finding]:
    for name, package in toolchain.PACKAGES.items():
        version, refusal = toolchain.VERSIONS[name], toolchain.refusal(name)
        if name not in toolchain.available():
            yield Finding(name, "warning", refusal or "")
        elif refusal:
            yield Finding.problem(name, refusal)
        elif toolchain.is_installed(name):
            yield _tried(name)
        else:
            detail = f"{version} is fetched when first needed, for {package.purpose}"
            yield Finding(name, "pending", f"{detail} ({package.megabytes:,} MiB)")


def install(listener: Listener) -> None:
    """Every tool that is missing or does not run. One that fails holds up no other."""
    errors = []
    for name in toolchain.available():
        folder = toolchain.folder(name)
        if installation.is_complete(folder) and _tried(name).remedy == _AGAIN:
            with installation.locked(folder):
                installation.unstamp(folder)
        try:
            toolchain.ensure(name, listener=listener)
        except ToolError as error:
            errors.append(str(error))
    if errors:
        raise ToolError("\n".join(dict.fromkeys(errors)))


def _tried(name: str) -> Finding:
    try:
        fault = _fault(name)
    except (DiskFullError, OSError) as error:
        return Finding(name, "warning", f"not tried, as {disks.explain(error) or error}")
    if fault is None:
        return Finding(name, "ok", toolchain.VERSIONS[name])
    if library := re.search(r"error while loading shared libraries: ([^:]+)", fault):
        fault = f"it lacks the library {library[1]}"
    if installation.is_complete(toolchain.folder(name)):
        return Finding(name, "problem", fault, _AGAIN)
    return Finding(name, "problem", fault, "Mend your own copy, or take it off PATH.")


def _fault(name: str) -> str | None:
    probes, folder = toolchain.PACKAGES[name].probes, toolchain.folder(name)
    if not probes and not any(folder.iterdir()):
        return f"{folder} is empty"
    with tempfile.TemporaryDirectory() as scratch:
        for word, *options in probes:
            try:
                program = toolchain.program(word)
                runner.run(
                    [program, *options],
                    cwd=Path(scratch),
                    env=toolchain.environment(),
                    limits=_LIMITS,
                    # The user's own is elsewhere, with libraries that the sandbox is not told of.
                    trusted=not program.is_relative_to(folder),
                ).check()
            except DiskFullError:
                raise
            except LeaklineError as error:
                return str(error).partition("\nRun ")[0]
    return None

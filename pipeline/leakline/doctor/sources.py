"""Whether the package sources answer from which tools have yet to come."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from leakline.doctor.finding import Finding
from leakline.errors import LeaklineError, ToolError
from leakline.tools import debian, runner, toolchain

__all__ = ["examine"]

_SECONDS = 20
_APT_HELPER = "/usr/lib/apt/apt-helper"


def examine(missing: Sequence[str]) -> Iterator[Finding]:
    packages = {name: toolchain.PACKAGES[name] for name in missing}
    if any(package.conda for package in packages.values()):
        yield _asked("conda-forge", _conda)
    if wheels := [package.pins[0] for package in packages.values() if package.source == "PyPI"]:
        yield _asked("PyPI", lambda: _pypi(wheels))
    if names := [name for name, package in packages.items() if package.source == "apt"]:
        yield _asked("apt", lambda: _apt(" and ".join(names)))


def _asked(name: str, ask: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", f"{ask()} answers")
    except (LeaklineError, OSError) as error:
        return Finding.problem(name, error)


def _conda() -> str:
    from leakline.tools.download import Web, without_secrets

    channel = (os.environ.get("LEAKLINE_CONDA_CHANNEL") or "conda-forge").rstrip("/")
    mirror = "LEAKLINE_CONDA_CHANNEL names a mirror of conda-forge."
    if channel.startswith(("file:", "/", ".")):
        if not Path(unquote(urlsplit(channel).path), "noarch").is_dir():
            raise ToolError(f"{channel} is no conda channel, as it has no noarch\n{mirror}")
        return channel
    if "://" not in channel:
        channel = f"https://conda.anaconda.org/{channel}"
    try:
        Web(seconds=_SECONDS).reach(f"{channel}/noarch/repodata.json")
    except ToolError as error:
        cause, _, remedy = str(error).partition("\n")
        raise ToolError(f"{cause}\n{remedy} {mirror}".replace("\n ", "\n")) from None
    return without_secrets(channel)


def _pypi(projects: list[str]) -> str:
    from leakline.tools import pypi

    return " or ".join(dict.fromkeys(pypi.index_with(name, _SECONDS) for name in projects))


def _apt(tools: str) -> str:
    """By apt's own means, as it has its own proxies and certificates."""
    from leakline.tools.download import without_secrets

    if not debian.has_apt():
        raise ToolError(
            f"{tools} would come from Debian or Ubuntu, and there is no apt here\n"
            "Use leakline's container. Or put your own sta or ghdl on PATH."
        )
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> runner.Finished:
            limits = runner.Limits(seconds=3 * _SECONDS)
            return runner.run(
                command, cwd=Path(scratch), env=os.environ, limits=limits, trusted=True
            )

        listed = run("apt-get", "update", "--print-uris").log
        addresses = re.findall(r"^'(\S+)/InRelease'", listed, re.MULTILINE)
        for address in addresses:
            options = ["-o", f"Acquire::http::Timeout={_SECONDS}", "-o", "Acquire::Retries=0"]
            fetch = ["download-file", f"{address}/InRelease", f"{scratch}/InRelease"]
            if run(_APT_HELPER, *options, *fetch).status == 0:
                return without_secrets(address)
    tried = ", ".join(map(without_secrets, addresses)) or "it has none"
    raise ToolError(f"none of apt's sources answers: {tried}\nCheck the network and /etc/apt.")

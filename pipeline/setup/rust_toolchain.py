"""The machine's Rust if it is new enough, and otherwise conda-forge's.

As a program it runs cargo: ``python rust_toolchain.py clippy --workspace``.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
import types
from pathlib import Path

VERSION = "1.96.0"
INSTALLER_REQUIREMENTS = ["filelock", "platformdirs", "py-rattler>=0.30"]

_PIPELINE = Path(__file__).resolve().parents[1]
_WORKSPACE = _PIPELINE / "native"


def is_usable(subcommand: str = "build") -> bool:
    """Whether the Rust on PATH can build the workspace, and its cargo has ``subcommand``."""
    manifest = tomllib.loads((_WORKSPACE / "Cargo.toml").read_text())
    oldest = _version(manifest["workspace"]["package"]["rust-version"])
    try:
        found = [_version(_output(program, "--version")) for program in ("cargo", "rustc")]
        _output("cargo", subcommand, "--help")
    except (OSError, subprocess.CalledProcessError):
        return False
    return min(found) >= oldest


def provide(subcommand: str = "build") -> None:
    """Leave a usable Rust on this process's PATH."""
    if not is_usable(subcommand):
        os.environ["PATH"] = os.pathsep.join([str(_install() / "bin"), *os.get_exec_path()])


def _install() -> Path:
    # Borrow leakline's installer without running the package's __init__, as leakline and its
    # dependencies are not installed yet.
    package = types.ModuleType("leakline")
    package.__path__ = [str(_PIPELINE / "leakline")]
    sys.modules.setdefault("leakline", package)
    import platformdirs

    from leakline.errors import ToolError
    from leakline.tools import conda, installation

    def fill(prefix: Path) -> None:
        print(f"Installing Rust {VERSION} into {prefix}", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            conda.install([f"rust=={VERSION}"], prefix, Path(downloads))

    # Not in the toolchain's folder: that may be read-only, and an image should not carry Rust.
    prefix = platformdirs.user_cache_path("leakline") / f"rust-{VERSION}"
    try:
        installation.fill_once(prefix, fill)
    except (ToolError, OSError) as error:
        sys.exit(f"{error}\nOr install Rust yourself, with rustup.")
    return prefix


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _version(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)[:2]]


if __name__ == "__main__":
    provide(sys.argv[1])
    os.chdir(_WORKSPACE)
    os.execvp("cargo", ["cargo", *sys.argv[1:]])

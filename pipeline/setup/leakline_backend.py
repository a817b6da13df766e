"""setuptools' build backend, which here also supplies Rust and puts the example into a wheel.

A ``cmdclass`` in pyproject.toml cannot do this: it silently displaces setuptools-rust's commands.
"""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

import rust_toolchain
from setuptools import build_meta
from setuptools.build_meta import (
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, str | list[str] | None] | None

_EXAMPLE_FILES = ("leakline.yml", "fusesoc.core")
_EXAMPLE_FOLDERS = ("hw", "sw")

_OPTIONS = """\
[build]
build_base = {0}
build_lib = {0}/lib
[bdist_wheel]
py_limited_api = cp311
"""


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return [] if rust_toolchain.is_usable() else rust_toolchain.INSTALLER_REQUIREMENTS


get_requires_for_build_editable = get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _building() as contents:
        example = contents / "leakline" / "example"
        for name in _EXAMPLE_FOLDERS:
            shutil.copytree(name, example / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in _EXAMPLE_FILES:
            shutil.copyfile(name, example / name)
        return str(build_meta.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    # A general caution about folders named like the package, of which the top level has none.
    warnings.filterwarnings("ignore", "Editable installation")
    # As in a wheel. The Makefile knows the extension by this name.
    os.environ["SETUPTOOLS_EXT_SUFFIX"] = ".abi3.so"
    with _building():
        return str(build_meta.build_editable(wheel_directory, config_settings, metadata_directory))


@contextlib.contextmanager
def _building() -> Iterator[Path]:
    """Yields the folder that becomes the wheel. It is new, so no deleted module lingers in it."""
    rust_toolchain.provide()
    with tempfile.TemporaryDirectory() as folder:
        options = Path(folder, "options.cfg")
        options.write_text(_OPTIONS.format(folder))
        os.environ["DIST_EXTRA_CONFIG"] = str(options)
        try:
            yield Path(folder, "lib")
        finally:
            del os.environ["DIST_EXTRA_CONFIG"]

"""Puts the example into a wheel. An editable install finds it in the checkout instead."""

import shutil
from pathlib import Path

from setuptools.command.build_py import build_py

_FILES = ("leakline.yml", "fusesoc.core")
_FOLDERS = ("hw", "sw")


class BuildWithExample(build_py):  # type: ignore[misc]  # setuptools has no type hints.
    def run(self) -> None:
        if self.editable_mode:
            super().run()
            return
        # setuptools would pack whatever an earlier build left, deleted modules included.
        for package in ("leakline", "leakline_api"):
            shutil.rmtree(Path(self.build_lib, package), ignore_errors=True)
        super().run()
        example = Path(self.build_lib, "leakline", "example")
        for name in _FOLDERS:
            shutil.copytree(name, example / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in _FILES:
            shutil.copyfile(name, example / name)

"""What a wheel holds, and that docs/licences.md lists all that comes with it."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pipeline_support import ROOT

from leakline.tools import toolchain

PACKAGES = ("pipeline/leakline", "api/leakline_api")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder.parent) for p in found if p.suffix not in (".pyc", ".so")}


def test_every_file_of_the_packages_goes_into_a_wheel(tmp_path):
    for name in ("pyproject.toml", "MANIFEST.in", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    for name in PACKAGES:
        shutil.copytree(
            ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.pyc", "*.so")
        )
    build = ["-c", "import setuptools; setuptools.setup()", "-q", "build_py", "--build-lib=wheel"]
    subprocess.run([sys.executable, *build], cwd=tmp_path, check=True)
    for name in PACKAGES:
        assert files(ROOT / name) - files(tmp_path / "wheel" / (ROOT / name).name) == set()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_git_ignores_none_of_them():
    """Such a file would be in a checkout, and in no installation from git."""
    names = "\n".join(f"{name}/../{file}" for name in PACKAGES for file in files(ROOT / name))
    command = ["git", "check-ignore", "--stdin"]
    ignored = subprocess.run(command, cwd=ROOT, input=names, capture_output=True, text=True)
    assert (ignored.stdout, ignored.returncode) == ("", 1)


def listed(heading):
    """The first cell of each row under the heading, by each name in the row."""
    page = (ROOT / "docs" / "licences.md").read_text()
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^(\| (.*?) \|.*)", section, re.MULTILINE)
    return {name: first for row, first in rows for name in re.findall(r"`([\w-]+)`", row)}


def test_every_tool_has_its_licence_listed():
    assert listed("The toolchain").keys() == toolchain.PACKAGES.keys()


def test_every_python_package_has_its_licence_listed():
    seen, waiting = set(), [(text, "") for text in PROJECT["dependencies"]]
    while waiting:
        text, extra = waiting.pop()
        required = Requirement(text)
        if not required.marker or required.marker.evaluate({"extra": extra}):
            name = canonicalize_name(required.name)
            for wanted in {(name, each) for each in ("", *required.extras)} - seen:
                seen.add(wanted)
                waiting += [(each, wanted[1]) for each in importlib.metadata.requires(name) or ()]
    licences = listed("Python packages")
    assert {name for name, _ in seen} - licences.keys() == set()
    for name, _ in seen:
        assert importlib.metadata.metadata(name).get("License-Expression") in (None, licences[name])


def test_every_linked_crate_has_its_licence_listed():
    cargo = [sys.executable, ROOT / "pipeline/setup/rust_toolchain.py", "tree", "--locked"]
    cargo += ["--package=leakline-python", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = subprocess.check_output([*cargo, "--format={p}|{l}|"], text=True)
    crates = dict(re.findall(r"^(\S+) .*\|(.*)\|", tree, re.MULTILINE))
    assert crates.pop("leakline-core") == crates.pop("leakline-python") == "Apache-2.0"
    assert listed("Crates") == crates


def test_every_library_of_the_designs_has_its_licence_listed():
    manifests = (yaml.safe_load(file.read_text()) for file in ROOT.glob("hw/*/leakline.yml"))
    libraries = [each for loaded in manifests for each in loaded.get("libraries", {}).values()]
    pinned = {each[key] for each in libraries for key in ("pypi", "crate") if key in each}
    assert listed("Libraries of the designs").keys() == pinned

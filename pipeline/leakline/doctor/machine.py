"""Python, the extension, the processor, the system's programs and the sandbox."""

import importlib.metadata
import os
import platform
import shlex
import shutil
import sys
from collections.abc import Iterator

from packaging.requirements import Requirement

from leakline import disks
from leakline.doctor.finding import Finding
from leakline.errors import ToolError
from leakline.tools import capacity, runner

__all__ = ["examine"]

_LEAST_MEMORY = 3 << 30
_INSTRUCTIONS = {"avx512": "AVX-512", "avx2": "AVX2"}


def examine() -> Iterator[Finding]:
    yield Finding("python", "ok", f"{platform.python_version()}, {sys.executable}")
    yield _packages()
    yield from _extension()
    yield _system()
    yield from _programs()
    yield _sandbox()


def _packages() -> Finding:
    requirements = [Requirement(text) for text in importlib.metadata.requires("leakline") or ()]
    needed = [r for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})]
    if unmet := {each: why for each in needed if (why := _unmet(each))}:
        return Finding("packages", "problem", ", ".join(unmet.values()), _pip(*unmet))
    return Finding("packages", "ok", f"all {len(needed)} that leakline requires")


def _unmet(requirement: Requirement) -> str | None:
    try:
        found = importlib.metadata.version(requirement.name)
    except importlib.metadata.PackageNotFoundError:
        return f"{requirement.name} is not installed"
    if requirement.specifier.contains(found, prereleases=True):
        return None
    return f"{requirement.name} is {found} and not {requirement.specifier}"


def _pip(*requirements: Requirement) -> str:
    names = [str(each).partition(";")[0].strip() for each in requirements]
    return f"Run: {shlex.join([sys.executable, '-m', 'pip', 'install', *names])}"


def _extension() -> Iterator[Finding]:
    try:
        from leakline import _native
    except ImportError as error:
        remedy = "Install leakline again, which builds it. In a checkout: make clean run"
        yield Finding("extension", "problem", f"it does not load: {error}", remedy)
        return
    yield Finding("extension", "ok", "loads")
    cores = f"{len(os.sched_getaffinity(0))} cores"
    if used := _INSTRUCTIONS.get(_native.use_instructions("avx512")):
        yield Finding("processor", "ok", f"{cores}, {used}")
    else:
        detail = f"{cores} without AVX2, so the netlist engine is slower"
        remedy = "In a virtual machine, pass the host's processor model through."
        yield Finding("processor", "warning", detail, remedy)


def _system() -> Finding:
    library, version = platform.libc_ver()
    memory = capacity.spare_memory()
    detail = f"{platform.system()} {platform.machine()}, {library or 'no glibc'} {version}".strip()
    detail += f", {memory / 2**30:.1f} GiB for one program"
    if library != "glibc":
        remedy = "The tools need Linux with glibc. Use Debian, Ubuntu or leakline's container."
        return Finding("system", "problem", detail, remedy)
    if platform.machine() != "x86_64":
        return Finding("system", "warning", detail, "Only x86-64 is tested, and has Spike.")
    if memory < _LEAST_MEMORY:
        return Finding("system", "warning", detail, "A processor's design may need more memory.")
    return Finding("system", "ok", detail)


def _programs() -> Iterator[Finding]:
    """The toolchain brings its own compiler and Perl, so these are all."""
    wanted = {"git": ("git", "libraries and commits that come from git")}
    if os.geteuid() == 0:
        wanted["setpriv"] = ("util-linux", "leakline serve as root")
    for program, (package, purpose) in wanted.items():
        if found := shutil.which(program):
            yield Finding(program, "ok", found)
        else:
            detail = f"not on PATH, and needed only for {purpose}"
            yield Finding(program, "warning", detail, f"As root, run: apt-get install {package}")


def _sandbox() -> Finding:
    try:
        why = runner.why_unconfined()
    except (ToolError, OSError) as error:
        return Finding.problem("sandbox", disks.explain(error) or error)
    if why is None:
        return Finding("sandbox", "ok", "Landlock and seccomp stopped a trial program")
    return Finding(
        "sandbox",
        "warning",
        f"{why}, so designs run with your rights, and leakline serve does not start",
        "Use Linux 5.13 or later with Landlock and seccomp.",
    )

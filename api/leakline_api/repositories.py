"""Which repositories a project may have fetched, and for which the service lends its credential."""

import os
from pathlib import Path

from leakline import addresses, paths
from leakline.errors import InputError
from leakline.libraries import GitPolicy
from leakline.tools.git import Confinement
from leakline_api.github import credentials
from leakline_api.settings import Settings
from leakline_api.store.models import Project, Run

__all__ = ["authorization", "check", "confinement", "folder", "library_policy"]


def check(
    settings: Settings, project: Project | None, address: str, by_administrator: bool = False
) -> None:
    if _is_ours(settings, address):
        raise InputError(f"{address} is among the service's own files, which no project may name")
    if _is_connected(project, address):
        return
    if any(addresses.is_below(address, prefix) for prefix in settings.repositories):
        return
    if by_administrator and addresses.is_below(address, "https://"):
        return
    if addresses.parse(address) is None:  # Not shown, as it may hold a password.
        raise InputError(
            "expected an https address, or one that --allow-repository allows, "
            'with no credentials, query, backslash or ".."'
        )
    if by_administrator:
        raise InputError("expected an https address, or one that --allow-repository allows")
    raise InputError(
        f"{address} is not allowed. An administrator must start the service with "
        f"--allow-repository {address} or a prefix of that, or connect the project to it."
    )


def authorization(
    settings: Settings, project: Project, address: str, by_administrator: bool = False
) -> str | None:
    """A prefix admits every project, so it earns no credential."""
    lent = by_administrator or _is_connected(project, address)
    return credentials.git_header(settings, address) if lent else None


def confinement(settings: Settings) -> Confinement:
    return Confinement(settings.limits.unpacked_bytes, settings.limits.members)


def folder(settings: Settings, run: Run) -> Path:
    """The project's mirrors and git libraries, which are pruned and deleted together."""
    return settings.mirrors / str(run.project_id)


def library_policy(settings: Settings, run: Run) -> GitPolicy:
    """Whoever submitted the run, as its manifest is somebody else's text."""
    return GitPolicy(
        check=lambda address: check(settings, run.project, address),
        authorization=lambda address: authorization(settings, run.project, address),
        folder=folder(settings, run),
        confinement=confinement(settings),
    )


def _is_ours(settings: Settings, address: str) -> bool:
    """A prefix such as a home folder also holds every project's mirrors."""
    parsed = addresses.parse(address)
    if parsed is None or parsed.scheme != "file":
        return False
    path = Path(os.path.realpath(Path("/", *parsed.path)))
    ours = (settings.mirrors, settings.scratch, paths.cache_dir())
    return any(path.is_relative_to(os.path.realpath(each)) for each in ours)


def _is_connected(project: Project | None, address: str) -> bool:
    return project is not None and addresses.is_same(address, project.repository)

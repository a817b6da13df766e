"""Which commit is evaluated, and what is known of it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from leakline import archives
from leakline import manifest as manifests
from leakline.errors import InputError, some
from leakline.manifest.finding import manifest_file
from leakline_api.client import ci, packing
from leakline_api.client.ci import Job
from leakline_api.client.git import Clone
from leakline_api.client.packing import Say

__all__ = ["Request", "Subject", "identify"]


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    manifest: Path = Path("leakline.yml")
    project: str | None = None
    variants: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    commit: str | None = None
    branch: str | None = None
    target: str | None = None
    base: str | None = None
    no_base: bool = False
    uncommitted: bool = False
    out: Path = Path("leakline-out")
    base_manifest: str | None = None
    """From the root."""


@dataclass(frozen=True)
class Subject:
    request: Request
    root: Path
    manifest: str
    """From the root."""
    clone: Clone | None
    commit: str | None
    """Outside git, the user's label. With uncommitted changes, the commit below them."""
    job: Job
    """With what the user and git say counted."""
    in_ci: bool = False

    def pack(self, target: Path, say: Say, commit: str | None = None) -> None:
        """Write its archive, or that of another commit."""
        out = self.request.out.resolve()
        if self.clone is None or self.commit is None:
            members = packing.of_folder(self.root, out)
        elif self.request.uncommitted and commit is None:
            members = packing.of_working_tree(self.clone, out)
        else:
            members = packing.of_commit(self.clone, commit or self.commit, say)
        packing.write(members, target, say)

    def unpack(self, folder: Path, say: Say, commit: str | None = None) -> Path:
        """Put the archive's files into a new folder, and return the manifest there."""
        archive = folder.with_suffix(".tar.gz")
        self.pack(archive, say, commit)
        folder.mkdir()
        archives.unpack(archive, folder)
        return folder / self.manifest


def identify(request: Request, env: Mapping[str, str], say: Say) -> Subject:
    named = manifest_file(request.manifest)
    file = named.parent.resolve() / named.name
    clone = Clone.around(file.parent)
    if clone is None:
        root = manifests.load(file).repository.root
        job = Job(branch=request.branch, target=request.target)
        return Subject(request, root, file.relative_to(root).as_posix(), None, request.commit, job)

    detected = ci.detect(env)
    commit = _commit(clone, request, detected)
    manifest = _path_in(clone, named, file).as_posix()
    if not request.uncommitted:
        _account_for_changes(clone, request, say)
        if clone.last_with(commit, manifest) != commit:
            hint = "\nCommit it, or pass --uncommitted." if file.exists() else ""
            raise InputError(f"commit {commit[:7]} has no {manifest}.{hint}")
    job = detected or Job()
    if job.checkout and commit not in (job.checkout, job.head):
        say(f"The job is for {job.checkout[:7]}, so its branch is not taken for {commit[:7]}.")
        job = Job(default_branch=job.default_branch)
    branch = request.branch or job.branch or clone.branch(request.commit or "HEAD")
    job = replace(job, branch=branch, target=request.target or job.target)
    return Subject(request, clone.root, manifest, clone, commit, job, in_ci=detected is not None)


def _path_in(clone: Clone, named: Path, file: Path) -> Path:
    """With the repository's links kept, or a link to a new file would leave the base behind."""
    named = Path(os.path.normpath(named.absolute()))
    if named.parent.resolve() == file.parent:
        for folder in reversed(named.parents):
            if folder.resolve() == clone.root:
                return named.relative_to(folder)
    return file.relative_to(clone.root)


def _commit(clone: Clone, request: Request, job: Job | None) -> str:
    if request.commit:
        return clone.resolve(request.commit, "--commit")
    if (commit := clone.find("HEAD")) is None:
        raise InputError(f"the repository {clone.root} has no commit yet.")
    if job is None or job.head is None or commit != job.checkout or request.uncommitted:
        return commit
    if not clone.obtain(job.head):
        raise InputError(
            f"the clone lacks the pull request's commit {job.head[:7]}, and git could not fetch it."
            "\nCheck out the whole history, as with fetch-depth: 0."
        )
    return job.head


def _account_for_changes(clone: Clone, request: Request, say: Say) -> None:
    if changed := clone.changed():
        if not request.commit:
            raise InputError(
                f"there are uncommitted changes to {some(changed, 3)}.\nCommit them, pass "
                "--uncommitted to include them, or pass --commit HEAD to leave them out."
            )
        say(f"Uncommitted changes are left out: {some(changed, 3)}.")
    out = request.out.resolve()
    if untracked := [name for name in clone.untracked() if (clone.root / name).parent != out]:
        say(f"Untracked files are left out: {some(untracked, 3)}.")

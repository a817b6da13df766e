"""Adding runs and looking them up."""

from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from leakline_api.store import blobs, projects
from leakline_api.store.models import Project, Run
from leakline_api.submission import ArchiveSubmission, RepositorySubmission, Submission

__all__ = ["add_archive", "add_repository", "history"]

_SHORTEST_PREFIX = 7


def add_archive(
    session: Session, project: str, submission: ArchiveSubmission, file: IO[bytes]
) -> Run:
    return _add(session, project, submission, archive=blobs.save(session, file))


def add_repository(session: Session, project: str, submission: RepositorySubmission) -> Run:
    return _add(session, project, submission)


def history(
    session: Session,
    project: Project,
    *,
    branch: str | None = None,
    commit: str | None = None,
    before: int | None = None,
    limit: int,
) -> list[Run]:
    """Runs with their outcomes, newest first. A commit may be abbreviated, as git prints it."""
    query = select(Run).where(Run.project_id == project.id)
    if branch:
        query = query.where(Run.branch == branch)
    if commit and len(commit) >= _SHORTEST_PREFIX:
        query = query.where(Run.commit.startswith(commit, autoescape=True))
    elif commit:
        query = query.where(Run.commit == commit)
    if before is not None:
        query = query.where(Run.id < before)
    query = query.order_by(Run.id.desc()).limit(limit).options(selectinload(Run.outcomes))
    return list(session.scalars(query))


def _add(session: Session, project: str, submission: Submission, archive: str | None = None) -> Run:
    run = Run(
        project=projects.find_or_create(session, project),
        archive=archive,
        **submission.model_dump(),
    )
    session.add(run)
    session.flush()
    return run

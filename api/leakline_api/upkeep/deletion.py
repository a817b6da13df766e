"""Deleting a project with everything of it.

A marker is written with the deletion of the rows, so its files go even if the service dies first,
or a cancelled job writes one more.
"""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from leakline import Cluster, paths, pruning
from leakline.errors import InputError
from leakline_api.execution import namespace
from leakline_api.settings import Settings
from leakline_api.store import blobs, projects
from leakline_api.store.database import Database
from leakline_api.store.models import Marker, Project, Run

__all__ = ["clear_files", "clear_workers", "delete_project"]

_MARKER = "deleted project "
_MOST_LOCKS = 500
"""Postgres has room for a few thousand. Retention removes the rest of the archives."""


def delete_project(session: Session, project: Project) -> None:
    """Call :func:`clear_files` once this is committed."""
    projects.lock(session, project.id)
    ours = Run.project_id == project.id
    active = select(Run.id).where(ours, Run.state.in_(("queued", "running"))).order_by(Run.id)
    if waiting := session.scalars(active.limit(20)).all():
        raise InputError(f"cancel the project's active runs first: {', '.join(map(str, waiting))}")
    if session.scalar(delete(Project).where(Project.id == project.id).returning(Project.id)):
        session.add(Marker(name=f"{_MARKER}{project.id} {namespace(project)}"))
        blobs.remove_unused(session, blobs.unused(session, None)[:_MOST_LOCKS], None)


def clear_files(database: Database, settings: Settings) -> None:
    """Of every project that was deleted."""
    for number, store in _deleted(database):
        pruning.discard(settings.mirrors / number, settings.mirrors)
        pruning.discard(paths.store_dir(store), paths.cache_dir())


def clear_workers(database: Database, cluster: Cluster) -> None:
    """Have the workers that are connected do the same on their own disks."""
    if stores := [store for _, store in _deleted(database)]:
        cluster.discard(stores)


def _deleted(database: Database) -> list[list[str]]:
    """The id and the namespace of each."""
    with database() as session:
        markers = session.scalars(select(Marker.name).where(Marker.name.startswith(_MARKER)))
        return [marker.removeprefix(_MARKER).split() for marker in markers]

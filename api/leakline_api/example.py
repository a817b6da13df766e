"""The run that a new service starts with."""

import tarfile
import tempfile

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from leakline import paths
from leakline_api.store import runs
from leakline_api.store.models import Marker
from leakline_api.submission import ArchiveSubmission

__all__ = ["PROJECT", "submit_once"]

PROJECT = "example"

# In a checkout the example shares its folder with everything else.
_PARTS = ("leakline.yml", "fusesoc.core", "hw", "sw")


def submit_once(session: Session) -> None:
    """Queue the bundled example, unless this database has had it."""
    marker = insert(Marker).values(name="example").on_conflict_do_nothing()
    if session.scalar(marker.returning(Marker.name)) is None:
        return
    with tempfile.TemporaryFile() as file:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            for part in _PARTS:
                archive.add(paths.example_dir() / part, part)
        runs.add_archive(session, PROJECT, ArchiveSubmission(), file)

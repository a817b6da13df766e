"""What may be asked of the service."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

__all__ = [
    "PLAIN_TEXT",
    "PROJECT_NAME",
    "ArchiveSubmission",
    "RepositorySubmission",
    "Submission",
]

PROJECT_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
PLAIN_TEXT = r"^[^\x00-\x1f\x7f]*$"

_Name = Annotated[str, Field(min_length=1, max_length=255, pattern=PLAIN_TEXT)]
_Path = Annotated[str, Field(min_length=1, max_length=1000, pattern=PLAIN_TEXT)]


class Submission(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    branch: _Name | None = None
    base: _Name | None = None
    """The commit that this one is to be compared with. It is recorded with the run."""
    manifest: _Path = "leakline.yml"
    """The manifest's path from the top of the repository."""
    variants: list[_Name] = Field(default=[], max_length=1000)
    """The variants to evaluate, as a list or with commas between them. By default, all."""

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, fields: Any) -> Any:
        # Forms and CI scripts send an empty value for what they do not know.
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value not in ("", None)}
        return fields

    @field_validator("variants", mode="before")
    @classmethod
    def _split(cls, given: Any) -> Any:
        items = [given] if isinstance(given, str) else given
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            return given
        names = (name.strip() for item in items for name in item.split(","))
        return list(dict.fromkeys(filter(None, names)))

    @field_validator("manifest")
    @classmethod
    def _stay_inside(cls, manifest: str) -> str:
        path = PurePosixPath(manifest)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise ValueError("expected a path inside the repository, such as hw/aes/leakline.yml")
        return str(path)


class ArchiveSubmission(Submission):
    commit: _Name | None = None
    """By default, the commit that `git archive` recorded in the archive."""


class RepositorySubmission(Submission):
    repository: _Path
    """An https address, unless the administrator allows others."""
    commit: str
    """The full hash."""

    @field_validator("repository")
    @classmethod
    def _keep_no_password(cls, repository: str) -> str:
        scheme, _, rest = repository.partition("://")
        user, at, _ = rest.partition("/")[0].rpartition("@")
        if at and (":" in user or scheme in ("http", "https")):
            raise ValueError("the address is stored and shown, so it may not hold credentials")
        return repository

    @field_validator("commit")
    @classmethod
    def _full_hash(cls, commit: str) -> str:
        if len(commit) not in (40, 64) or commit.lower().strip("0123456789abcdef"):
            raise ValueError("expected a full commit hash, as `git rev-parse HEAD` prints it")
        return commit.lower()

    def is_allowed(self, prefixes: Iterable[str]) -> bool:
        """Whether the repository is at an https address, or at or below one of ``prefixes``."""
        if ".." in unquote(self.repository).split("/"):
            return False
        folders = (p if p.endswith(("/", ":")) else f"{p}/" for p in ("https://", *prefixes))
        return f"{self.repository}/".startswith(tuple(folders))

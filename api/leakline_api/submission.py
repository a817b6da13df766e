"""What may be asked of the service."""

import re
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from leakline.errors import InputError
from leakline.manifest import sweep

__all__ = [
    "GITHUB_NAME",
    "PLAIN_TEXT",
    "PROJECT_NAME",
    "ArchiveSubmission",
    "ProjectSettings",
    "RepositorySubmission",
    "Submission",
    "is_hash",
]

PROJECT_NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
PLAIN_TEXT = r"^[^\x00-\x1f\x7f]*$"
GITHUB_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}/[A-Za-z0-9._-]{0,99}[A-Za-z0-9_-]$"

_Name = Annotated[str, Field(min_length=1, max_length=255, pattern=PLAIN_TEXT)]
_Path = Annotated[str, Field(min_length=1, max_length=1000, pattern=PLAIN_TEXT)]


def _stay_inside(manifest: str) -> str:
    path = PurePosixPath(manifest)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError("expected a path inside the repository, such as hw/aes/leakline.yml")
    return str(path)


def _keep_no_password(repository: str) -> str:
    scheme, _, rest = repository.partition("://")
    user, at, _ = rest.partition("/")[0].rpartition("@")
    if at and (":" in user or scheme in ("http", "https")):
        raise ValueError("the address is stored and shown, so it may not hold credentials")
    return repository


_Manifest = Annotated[_Path, AfterValidator(_stay_inside)]
_Address = Annotated[_Path, AfterValidator(_keep_no_password)]
_Number = Annotated[int, Field(ge=1, le=2**31 - 1)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Submission(_Request):
    branch: _Name | None = None
    base: _Name | None = None
    """The commit to compare with. For a repository, by default the merge base or first parent."""
    target: _Name | None = None
    """The branch that this one is to be merged into. By default, the project's default branch."""
    pull_request: _Number | None = None
    """The pull request whose comment is to show this run."""
    manifest: _Manifest = "leakline.yml"
    """The manifest's path from the top of the repository."""
    base_manifest: _Manifest | None = None
    """Its path in the base, if it has moved since."""
    variants: list[_Name] = Field(default=[], max_length=1000)
    """The variants to evaluate, as a list or with commas between them. By default, all."""
    parameters: dict[_Name, list[_Path]] = {}
    """Values to sweep: each variant is evaluated at every combination. Or `NAME=V1,V2` texts."""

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
        if (items := _texts(given)) is None:
            return given
        names = (name.strip() for item in items for name in item.split(","))
        return list(dict.fromkeys(filter(None, names)))

    @field_validator("parameters", mode="before")
    @classmethod
    def _read_sweep(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: _values(values) for name, values in given.items()}
        if (items := _texts(given)) is None:
            return given
        try:
            return sweep.parse(filter(str.strip, (x for item in items for x in item.splitlines())))
        except InputError as error:
            raise ValueError(str(error)) from None

    @field_validator("parameters")
    @classmethod
    def _check_sweep(cls, parameters: dict[str, list[str]]) -> dict[str, list[str]]:
        try:
            return sweep.listed(parameters)
        except InputError as error:
            raise ValueError(str(error)) from None


def _texts(given: Any) -> list[str] | None:
    items = [given] if isinstance(given, str) else given
    return items if isinstance(items, list) and all(isinstance(x, str) for x in items) else None


def _values(given: Any) -> list[Any]:
    """JSON's numbers and truth values as the manifest would have them, and one for a list."""
    items = given if isinstance(given, list) else [given]
    return [str(item).lower() if isinstance(item, int | float) else item for item in items]


class ArchiveSubmission(Submission):
    commit: _Name | None = None
    """By default, the commit that `git archive` recorded in the archive."""
    base_reason: Literal["merge-base", "parent"] | None = None
    """What `base` is to this commit."""
    title: Annotated[str, Field(pattern=PLAIN_TEXT)] | None = None
    """The first line of the commit's message."""
    author: Annotated[str, Field(pattern=PLAIN_TEXT)] | None = None
    committed_at: AwareDatetime | None = None
    """Places the commit in the history. By default, now."""
    depth: _Number | None = None
    """What `git rev-list --count` prints. It orders commits that have the same time."""

    @field_validator("committed_at")
    @classmethod
    def _since_1970(cls, time: datetime | None) -> datetime | None:
        return time and max(time, datetime.fromtimestamp(0, UTC))


class RepositorySubmission(Submission):
    repository: _Address
    """The project's own, or one that is allowed. An administrator may name any https address."""
    commit: str
    """The full hash."""

    @field_validator("commit")
    @classmethod
    def _full_hash(cls, commit: str) -> str:
        if not is_hash(commit.lower()):
            raise ValueError("expected a full commit hash, as `git rev-parse HEAD` prints it")
        return commit.lower()


class ProjectSettings(_Request):
    """What is left out stays as it is."""

    repository: _Address | None = None
    """What the webhook's commits are fetched from."""
    default_branch: _Name = "main"
    manifest: _Manifest = "leakline.yml"
    """What a push evaluates."""
    github: Annotated[str, Field(pattern=GITHUB_NAME)] | None = None
    """The `owner/name` to post statuses to. By default that of a repository on github.com."""
    forks: bool = False
    """Whether pull requests from forks are evaluated."""
    public: bool = False
    """Whether its runs, results and logs can be read without a token."""

    @field_validator("repository", "github", mode="before")
    @classmethod
    def _blank_is_none(cls, given: Any) -> Any:
        return None if given == "" else given

    @model_validator(mode="after")
    def _name_on_github(self) -> Self:
        on_github = r"(?:https://|ssh://git@|git@)github\.com[/:](.+?)(?:\.git)?/?"
        found = re.fullmatch(on_github, self.repository or "")
        if found and "github" not in self.model_fields_set and re.match(GITHUB_NAME, found[1]):
            object.__setattr__(self, "github", found[1])
            self.model_fields_set.add("github")
        return self


def is_hash(commit: str | None) -> bool:
    """Whether it is a commit's full hash, and not a label."""
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", commit or "") is not None

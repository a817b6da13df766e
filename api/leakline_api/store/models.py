"""The tables. Every change here needs a migration."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    CheckConstraint,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    MetaData,
    Text,
    UniqueConstraint,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from leakline.result import Status, Verdict

__all__ = [
    "LARGEST_ID",
    "ROLES",
    "Acceptance",
    "Announcement",
    "ArchiveChunk",
    "Base",
    "BaseReason",
    "BrowserSession",
    "LeakageRow",
    "LogLine",
    "Marker",
    "MetricRow",
    "Project",
    "Role",
    "Run",
    "RunState",
    "Token",
    "Trigger",
    "VariantRow",
]

LARGEST_ID = 2**63 - 1

RunState = Literal["queued", "running", "done", "error", "cancelled"]
Trigger = Literal["rest", "form", "webhook", "rerun", "base"]
"""``base`` is a run that the service made itself, to have something to compare with."""
BaseReason = Literal["submitted", "merge-base", "parent", "ancestor"]
"""``ancestor`` is the nearest one with a run, which only runs with the trigger ``base`` take."""
Role = Literal["read", "submit", "maintain", "administrator"]
ROLES: tuple[Role, ...] = ("read", "submit", "maintain", "administrator")
"""Each may do what those before it may."""

_RANDOM_KEY = text("replace((gen_random_uuid())::text, '-'::text, ''::text)")


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "ck": "%(table_name)s_%(constraint_name)s_check",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInteger,
        float: Double,
        str: Text,
        datetime: DateTime(timezone=True),
    }


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())

    repository: Mapped[str | None]
    default_branch: Mapped[str] = mapped_column(server_default="main")
    manifest: Mapped[str] = mapped_column(server_default="leakline.yml")
    """What a push evaluates."""
    github: Mapped[str | None]
    """The ``owner/name`` that statuses and comments are posted to."""
    forks: Mapped[bool] = mapped_column(server_default="false")
    """Whether pull requests from forks are evaluated."""
    webhook_secret: Mapped[str] = mapped_column(server_default=_RANDOM_KEY)
    """In the clear, as checking a signature needs it."""
    badge_key: Mapped[str] = mapped_column(server_default=_RANDOM_KEY)
    """Lets a README show the badge, and nothing else."""
    public: Mapped[bool] = mapped_column(server_default="false")
    """Whether it can be read without a token."""


class Token(Base):
    """A bearer token: an administrator's, or one project's. Revoking it deletes it."""

    __tablename__ = "tokens"
    __table_args__ = (
        CheckConstraint("(role = 'administrator') = (project_id IS NULL)", "scope"),
        UniqueConstraint("project_id", "name"),
        Index(None, "name", unique=True, postgresql_where=text("project_id IS NULL")),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str]
    digest: Mapped[bytes] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    role: Mapped[Role] = mapped_column(Text)
    project_id: Mapped[int | None] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime | None]
    last_used_at: Mapped[datetime | None]

    project: Mapped[Project | None] = relationship()


class BrowserSession(Base):
    """What a cookie stands for. It ends with the token that opened it."""

    __tablename__ = "browser_sessions"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]


class Marker(Base):
    """Something that is done once in the life of a database, and has been."""

    __tablename__ = "markers"

    name: Mapped[str] = mapped_column(primary_key=True)


class ArchiveChunk(Base):
    """A piece of a posted archive. Pieces keep memory flat, and equal archives share them."""

    __tablename__ = "archive_chunks"

    digest: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[bytes]


_IN_HISTORY = ("committed_at", "depth", "id")


class Run(Base):
    """A submission, its place in the queue, and its outcome."""

    __tablename__ = "runs"
    __table_args__ = (
        CheckConstraint("state IN ('queued', 'running', 'done', 'error', 'cancelled')", "state"),
        CheckConstraint("(archive IS NULL) <> (repository IS NULL)", "source"),
        Index(None, "project_id", "id"),
        Index(None, "project_id", "branch", "id"),
        Index(None, "project_id", "commit", postgresql_ops={"commit": "text_pattern_ops"}),
        Index(None, "state", "id", postgresql_where=text("state IN ('queued', 'running')")),
        Index(None, "project_id", "fingerprint"),
        Index(None, "project_id", *_IN_HISTORY, postgresql_where=text("current")),
        Index(None, "project_id", "branch", *_IN_HISTORY, postgresql_where=text("current")),
        Index(None, "project_id", "pull_request", "id", postgresql_where=text("pull_request > 0")),
        Index(None, "project_id", postgresql_where=text("awaits_acceptance")),
    )

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))

    archive: Mapped[str | None]
    """SHA-256 of the posted archive."""
    repository: Mapped[str | None]
    commit: Mapped[str | None]
    branch: Mapped[str | None]
    base: Mapped[str | None]
    manifest: Mapped[str]
    base_manifest: Mapped[str | None]
    """The manifest's path in the base, if it has moved since."""
    variants: Mapped[list[str]] = mapped_column(ARRAY(Text))
    """Those asked for. Empty stands for all."""
    parameters: Mapped[dict[str, list[str]]] = mapped_column(JSONB, server_default="{}")
    """The values to sweep, by parameter."""
    target: Mapped[str | None]
    """The branch that this one is to be merged into, if not the default one."""
    pull_request: Mapped[int | None]
    trigger: Mapped[Trigger] = mapped_column(Text, server_default="rest")
    fingerprint: Mapped[str | None]
    """Equal for submissions that ask for the same."""
    by_administrator: Mapped[bool] = mapped_column(server_default="false")
    """Whether an administrator asked for its repository, which then needs no other permission."""

    title: Mapped[str | None]
    """The first line of the commit's message."""
    author: Mapped[str | None]
    committed_at: Mapped[datetime] = mapped_column(server_default=func.now())
    """Or when the commit was first submitted, if that is all that is known."""
    depth: Mapped[int] = mapped_column(server_default="0")
    """Counts the commit's ancestors. It orders commits of one second, as a rebase makes them."""
    current: Mapped[bool] = mapped_column(server_default="true")
    """Whether it stands for its commit on its branch: the latest without variants or parameters."""

    base_commit: Mapped[str | None]
    """The commit that it is compared with, once that is known."""
    base_reason: Mapped[BaseReason | None] = mapped_column(Text)
    base_run_id: Mapped[int | None] = mapped_column(
        ForeignKey("runs.id", ondelete="SET NULL"), index=True
    )

    state: Mapped[RunState] = mapped_column(Text, server_default="queued")
    attempt: Mapped[int] = mapped_column(server_default="0")
    """Counts claims. Only the holder of the latest may write to the run."""
    lapses: Mapped[int] = mapped_column(server_default="0")
    """Attempts whose lease ran out."""
    lease_expires_at: Mapped[datetime | None]
    holder: Mapped[int | None]
    """The service that claimed it last, by the advisory lock that it holds while it lives."""
    claimed_at: Mapped[datetime | None]
    displaced: Mapped[bool] = mapped_column(server_default="false")
    """Whether it has proved long, and made way for another run."""
    progress: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)

    status: Mapped[Status | None] = mapped_column(Text)
    """The gate's verdict."""
    summary: Mapped[str | None]
    """That verdict in a line."""
    awaits_acceptance: Mapped[bool] = mapped_column(server_default="false")
    error: Mapped[str | None]
    # JSON rather than JSONB, which would reorder the variants.
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    comparison: Mapped[dict[str, Any] | None] = mapped_column(
        JSON(none_as_null=True), deferred=True
    )
    standard: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    """The checks that the run had to keep."""

    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    started_at: Mapped[datetime | None]
    evaluated_at: Mapped[datetime | None]
    """From here until it is finished, it waits only for the run of its base."""
    finished_at: Mapped[datetime | None]

    project: Mapped[Project] = relationship(lazy="joined", innerjoin=True)
    outcomes: Mapped[list["VariantRow"]] = relationship(order_by="VariantRow.id")

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def whole(self) -> bool:
        """Whether it evaluates its manifest as that is written."""
        return not self.variants and not self.parameters


class LogLine(Base):
    __tablename__ = "log_lines"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    """From 1, and on through every attempt."""
    at: Mapped[datetime]
    variant: Mapped[str]
    step: Mapped[str]
    text: Mapped[str]


class Acceptance(Base):
    """A maintainer's consent to one objection, on whichever commit it is raised."""

    __tablename__ = "acceptances"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    objection: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id", ondelete="SET NULL"))
    by: Mapped[str]
    """The name of the token."""
    reason: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Announcement(Base):
    """What GitHub has yet to be told of a run, or why it could not be."""

    __tablename__ = "announcements"
    __table_args__ = (Index(None, "due_at", postgresql_where=text("due_at IS NOT NULL")),)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int] = mapped_column(server_default="1")
    """Counts the run's changes, so that one made during a post is posted too."""
    due_at: Mapped[datetime | None]
    """None once it has been posted or given up."""
    failures: Mapped[int] = mapped_column(server_default="0")
    error: Mapped[str | None]
    comment_id: Mapped[int | None]
    """Of the pull request's comment."""


class VariantRow(Base):
    """One variant of a result. With its metrics and tests, it serves lists and trends."""

    __tablename__ = "variant_results"
    __table_args__ = (UniqueConstraint("run_id", "name"),)

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"))
    name: Mapped[str]
    status: Mapped[Status] = mapped_column(Text)
    baseline: Mapped[str | None]

    metrics: Mapped[list["MetricRow"]] = relationship(lazy="selectin")
    leakage: Mapped[list["LeakageRow"]] = relationship(
        lazy="selectin", order_by="LeakageRow.position"
    )

    @property
    def values(self) -> dict[str, float]:
        return {metric.name: metric.value for metric in self.metrics}


class MetricRow(Base):
    __tablename__ = "metric_results"

    variant_id: Mapped[int] = mapped_column(
        ForeignKey("variant_results.id", ondelete="CASCADE"), primary_key=True
    )
    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]


class LeakageRow(Base):
    __tablename__ = "leakage_results"

    variant_id: Mapped[int] = mapped_column(
        ForeignKey("variant_results.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    verdict: Mapped[Verdict] = mapped_column(Text)
    expect: Mapped[Literal["leak", "no-leak"]] = mapped_column(Text)
    timing_leak: Mapped[bool]
    waived: Mapped[bool]
    traces: Mapped[int]
    max_t: Mapped[float | None]
    threshold: Mapped[float | None]

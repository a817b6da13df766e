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
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from leakline.result import Status, Verdict

__all__ = [
    "LARGEST_ID",
    "ArchiveChunk",
    "Base",
    "BrowserSession",
    "LeakageRow",
    "Marker",
    "MetricRow",
    "Project",
    "Run",
    "RunState",
    "Token",
    "VariantRow",
    "storable",
]

LARGEST_ID = 2**63 - 1

RunState = Literal["queued", "running", "done", "error", "cancelled"]


def storable(value: str) -> str:
    """The text without NUL and lone surrogates, which Postgres refuses."""
    return value.encode(errors="replace").decode().replace("\0", "\ufffd")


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


class Token(Base):
    """An administrator's bearer token."""

    __tablename__ = "tokens"

    id: Mapped[int] = mapped_column(Identity(), primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[bytes] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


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
    variants: Mapped[list[str]] = mapped_column(ARRAY(Text))
    """Those asked for. Empty stands for all."""

    state: Mapped[RunState] = mapped_column(Text, server_default="queued")
    attempt: Mapped[int] = mapped_column(server_default="0")
    """Counts claims. Only the holder of the latest may write to the run."""
    lapses: Mapped[int] = mapped_column(server_default="0")
    """Attempts whose lease ran out."""
    lease_expires_at: Mapped[datetime | None]
    progress: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)

    status: Mapped[Status | None] = mapped_column(Text)
    error: Mapped[str | None]
    # JSON rather than JSONB, which would reorder the variants.
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)

    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    project: Mapped[Project] = relationship(lazy="joined", innerjoin=True)
    outcomes: Mapped[list["VariantRow"]] = relationship(order_by="VariantRow.id")

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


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

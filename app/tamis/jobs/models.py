from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json, now


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (JobState.QUEUED, JobState.RUNNING)
_RUNNING = text("state = 'running'")


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "state", "queue"),
        Index(None, "lane", "state"),
        Index(
            "uq_jobs_lane", "lane", unique=True, sqlite_where=_RUNNING, postgresql_where=_RUNNING
        ),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    project_id: Mapped[int | None] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), index=True
    )
    kind: Mapped[str]
    """Names the module in `tamis_workers.jobs` that runs it."""
    title: Mapped[str]
    queue: Mapped[str]
    lane: Mapped[str | None]
    """Jobs that share a lane run one at a time."""
    payload: Mapped[dict[str, Any]] = mapped_column(Json, default=dict)

    state: Mapped[str] = mapped_column(default=JobState.QUEUED)
    progress: Mapped[float] = mapped_column(default=0.0)
    step: Mapped[str] = mapped_column(default="")
    result: Mapped[Any] = mapped_column(Json, nullable=True)
    error: Mapped[str | None]
    cancel_requested: Mapped[bool] = mapped_column(default=False)

    claim: Mapped[int] = mapped_column(default=0)
    """Rises each time a worker takes the job, which shuts out the worker that had it before."""
    interruptions: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    due_at: Mapped[datetime] = mapped_column(default=now)
    created_at: Mapped[CreatedAt]
    finished_at: Mapped[datetime | None]

    @property
    def active(self) -> bool:
        return self.state in ACTIVE

    @property
    def must_finish(self) -> bool:
        """It carries out a change that has been made already."""
        return self.kind in ("forget_item", "apply_rules", "delete_project")


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queues: Mapped[list[str]] = mapped_column(Json)
    encodes: Mapped[bool]
    has_gpu: Mapped[bool]
    alive_until: Mapped[datetime]

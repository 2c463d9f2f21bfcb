"""Asking for jobs, and watching them."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from tamis.database.schema import now, spelt
from tamis.errors import Conflict
from tamis.jobs.broker import announce_after_commit
from tamis.jobs.models import ACTIVE, Job, JobState, Worker
from tamis.jobs.queues import Queue

_WAITING_IN_LANE = (
    select(Job.id)
    .where(
        Job.lane == bindparam("lane"), Job.state == spelt(JobState.QUEUED), ~Job.cancel_requested
    )
    .with_for_update()
    .limit(spelt(1))
)


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: Queue
    title: str


def lane_key(project_id: int | None, lane: str) -> str:
    """What `Job.lane` holds."""
    return f"{project_id}:{lane}"


def enqueue(
    db: Session,
    kind: JobKind,
    project_id: int | None,
    payload: dict[str, Any] | None = None,
    *,
    lane: str | None = None,
    delay: float = 0,
) -> Job:
    """The job starts after the commit. A lane is a name within the project."""
    job = Job(
        kind=kind.name,
        queue=kind.queue,
        title=kind.title,
        project_id=project_id,
        payload=payload or {},
        lane=lane and lane_key(project_id, lane),
        due_at=now() + timedelta(seconds=delay),
    )
    db.add(job)
    db.flush()
    if not delay:
        announce_after_commit(db, job)
    return job


def waiting_in(db: Session, project_id: int, lane: str) -> int | None:
    """The id of a job, which cannot start before this transaction ends."""
    return db.connection().scalar(_WAITING_IN_LANE, {"lane": lane_key(project_id, lane)})


def enqueue_once(
    db: Session,
    kind: JobKind,
    project_id: int,
    payload: dict[str, Any] | None = None,
    *,
    lane: str,
    delay: float = 0,
) -> Job:
    """Merges with a job that is waiting in the same lane."""
    waiting = waiting_in(db, project_id, lane)
    if waiting is None:
        return enqueue(db, kind, project_id, payload, lane=lane, delay=delay)
    job = db.get_one(Job, waiting)
    if not delay and job.due_at > now():
        job.due_at = now()
        announce_after_commit(db, job)
    return job


def cancel(db: Session, job: Job) -> None:
    """A job that has begun is left to its worker, which may have something to clean up."""
    if job.must_finish:
        raise Conflict(f"“{job.title}” cannot be stopped: the project would be left half changed.")
    this_job = update(Job).where(Job.id == job.id)
    db.execute(this_job.where(Job.state.in_(ACTIVE)).values(cancel_requested=True))
    db.execute(
        this_job.where(Job.state == JobState.QUEUED, Job.claim == 0).values(
            state=JobState.CANCELLED, finished_at=now()
        )
    )
    db.refresh(job)


def active_jobs(db: Session, project_id: int) -> list[Job]:
    active = select(Job).where(Job.state.in_(ACTIVE), Job.project_id == project_id)
    return list(db.scalars(active.order_by(Job.id)))


def notable_jobs(db: Session, project_id: int) -> list[Job]:
    """Those under way, and each failure that no job of the same title has since made good."""
    last_ended = (
        select(func.max(Job.id))
        .where(Job.project_id == project_id, Job.state.in_((JobState.DONE, JobState.FAILED)))
        .group_by(Job.title)
    )
    failed = select(Job).where(Job.id.in_(last_ended), Job.state == JobState.FAILED)
    return [*db.scalars(failed.order_by(Job.id)), *active_jobs(db, project_id)]


def live_workers(db: Session, queue: Queue | None = None) -> list[Worker]:
    workers = db.scalars(select(Worker).where(Worker.alive_until > now()).order_by(Worker.name))
    return [worker for worker in workers if queue is None or queue in worker.queues]


def unserved_queues(db: Session) -> list[Queue]:
    served = {queue for worker in live_workers(db) for queue in worker.queues}
    return [queue for queue in Queue if queue not in served]

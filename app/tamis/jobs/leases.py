"""A job's passage through a worker: claimed, kept alive, then ended or taken back."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session, aliased

from tamis.config import config
from tamis.database.engine import writing
from tamis.database.schema import now
from tamis.jobs.models import ACTIVE, Job, JobState, Worker

MOST_INTERRUPTIONS = 5
_KEEP_ROUTINE_JOBS = timedelta(minutes=30)

# A job that has paused keeps its place in its lane.
_other = aliased(Job)
_ITS_TURN = ~exists().where(_other.lane == Job.lane, _other.state.in_(ACTIVE), _other.id < Job.id)


def _lease_end() -> datetime:
    return now() + timedelta(seconds=config().job_lease_seconds)


def due_jobs(db: Session, queues: Collection[str]) -> list[Job]:
    """Oldest first. A job that pauses goes to the back, so projects take turns."""
    due = select(Job).where(
        Job.state == JobState.QUEUED, Job.queue.in_(queues), Job.due_at <= now(), _ITS_TURN
    )
    return list(db.scalars(due.order_by(Job.due_at).limit(50)))


def claim(job_id: int, worker: str) -> Job | None:
    """None if the job is taken, over, or waiting for its lane."""
    take = update(Job).where(Job.id == job_id, Job.state == JobState.QUEUED, _ITS_TURN)
    take = take.values(
        state=JobState.RUNNING, worker=worker, claim=Job.claim + 1, lease_until=_lease_end()
    )
    try:
        with writing() as db:
            return db.scalar(take.returning(Job))
    except IntegrityError:
        return None


def _held(job: Job) -> ColumnElement[bool]:
    return (Job.id == job.id) & (Job.claim == job.claim) & (Job.state == JobState.RUNNING)


def record(db: Session, job: Job, **fields: Any) -> bool | None:
    """Renews the lease. Returns whether to cancel, or None if the job is no longer ours."""
    renew = update(Job).where(_held(job)).values(lease_until=_lease_end(), **fields)
    return db.scalar(renew.returning(Job.cancel_requested))


def pause(db: Session, job: Job) -> None:
    record(db, job, state=JobState.QUEUED, due_at=now(), interruptions=0)


def finish(db: Session, job: Job, state: JobState, **fields: Any) -> None:
    record(db, job, state=state, finished_at=now(), **fields)
    # A round follows every few answers, and its record is of no lasting interest.
    if job.kind == "round":
        old = (Job.project_id == job.project_id) & (Job.finished_at < now() - _KEEP_ROUTINE_JOBS)
        db.execute(delete(Job).where(old, Job.kind == job.kind))


def take_back(db: Session, dead_worker: str | None = None, *, blame: bool = True) -> None:
    """Queues again the jobs of a worker that died, or whose lease ran out.

    A worker that was asked to stop is no reason to `blame` its job.
    """
    abandoned = Job.worker == dead_worker if dead_worker else Job.lease_until < now()
    running = select(Job).where(Job.state == JobState.RUNNING, abandoned)
    for job in db.scalars(running.with_for_update(skip_locked=True)).all():
        job.interruptions += blame
        job.state = JobState.QUEUED
        if job.interruptions >= MOST_INTERRUPTIONS:
            job.state, job.finished_at = JobState.FAILED, now()
            job.error = (
                f"Its worker stopped {MOST_INTERRUPTIONS} times while running it, most likely for "
                "lack of memory. Check the worker’s log, then start it again."
            )
    gone = Worker.name == dead_worker if dead_worker else Worker.alive_until < now()
    unlocked = select(Worker.name).where(gone).with_for_update(skip_locked=True)
    db.execute(delete(Worker).where(Worker.name.in_(unlocked)))


def report_alive(db: Session, worker: Worker) -> None:
    worker.alive_until = _lease_end()
    db.merge(worker)

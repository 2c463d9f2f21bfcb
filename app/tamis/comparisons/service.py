"""Starts, stops and watches comparisons. Each run is a job, so that any worker can take it."""

import shutil
from dataclasses import dataclass
from secrets import token_hex
from typing import IO, Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tamis.comparisons.models import Comparison
from tamis.errors import Conflict, NotFound
from tamis.jobs import service as jobs
from tamis.jobs.models import Job, JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind
from tamis.simulation.plan import Plan

PREPARE = JobKind("prepare_comparison", Queue.DEEP, "Reading the file")
RUN = JobKind("comparison_run", Queue.DEEP, "Replaying the labels")
REPORT = JobKind("comparison_report", Queue.BULK, "Writing the report")


@dataclass(frozen=True)
class Status:
    active: bool
    step: str
    finished_runs: int
    progress: float
    complete: bool
    errors: list[str]


def get(db: Session, comparison_id: int, *, lock: bool = False) -> Comparison:
    """Take the lock before changing its jobs."""
    comparison = db.get(Comparison, comparison_id, with_for_update=lock or None)
    if comparison is None:
        raise NotFound(f"There is no comparison {comparison_id}.")
    return comparison


def newest(db: Session) -> list[Comparison]:
    return list(db.scalars(select(Comparison).order_by(Comparison.id.desc()).limit(50)))


def start(db: Session, plan: Plan, name: str | None, content: IO[bytes]) -> Comparison:
    """Copying takes time, so call it before the first statement of a transaction."""
    comparison = Comparison(
        file_name=(name or "")[-200:], stored_name=token_hex(8), plan=plan.model_dump(mode="json")
    )
    comparison.folder.mkdir(parents=True)
    with comparison.upload.open("wb") as stored:
        shutil.copyfileobj(content, stored, 1 << 20)
    db.add(comparison)
    db.flush()
    add_job(db, comparison, PREPARE)
    return comparison


def add_job(db: Session, comparison: Comparison, kind: JobKind, **payload: Any) -> None:
    # Reports take turns, so that the last to be written has seen every run.
    lane = f"report {comparison.id}" if kind == REPORT else None
    job = jobs.enqueue(db, kind, None, {"comparison_id": comparison.id, **payload}, lane=lane)
    comparison.job_ids = [*comparison.job_ids, job.id]


def jobs_of(db: Session, comparison: Comparison) -> list[Job]:
    return list(db.scalars(select(Job).where(Job.id.in_(comparison.job_ids)).order_by(Job.id)))


def report_if_due(db: Session, comparison: Comparison) -> None:
    """Call it as a run ends, well or badly. Any job still waiting will see to it."""
    if not any(job.state == JobState.QUEUED for job in jobs_of(db, comparison)):
        add_job(db, comparison, REPORT)


def cancel(db: Session, comparison: Comparison) -> None:
    """The runs that have finished are kept, and reported."""
    mine = jobs_of(db, comparison)
    stopping = [job for job in mine if job.active and job.kind != REPORT.name]
    for job in stopping:
        jobs.cancel(db, job)
    if stopping and comparison.runs:
        add_job(db, comparison, REPORT)


def resume(db: Session, comparison: Comparison) -> None:
    """Preparing again is cheap, and finds the runs that are missing."""
    _forget_jobs(db, comparison)
    add_job(db, comparison, PREPARE)


def remove(db: Session, comparison: Comparison) -> None:
    _forget_jobs(db, comparison)
    db.delete(comparison)
    db.flush()
    shutil.rmtree(comparison.folder, ignore_errors=True)


def _forget_jobs(db: Session, comparison: Comparison) -> None:
    if any(job.active for job in jobs_of(db, comparison)):
        raise Conflict("This comparison is still running. Wait for it, or cancel it first.")
    db.execute(delete(Job).where(Job.id.in_(comparison.job_ids)))
    comparison.job_ids = []


def status_of(db: Session, comparison: Comparison) -> Status:
    mine = jobs_of(db, comparison)
    active = [job for job in mine if job.active]
    runs = [job for job in mine if job.kind == RUN.name]
    prepared = bool(runs) or (len(mine) > 1 and not mine[0].cancel_requested)
    left = [job for job in runs if job.state != JobState.DONE]
    finished = comparison.runs - len(left) if prepared else 0
    under_way = sum(job.progress for job in left if job.active)
    return Status(
        active=bool(active),
        step=_step(active),
        finished_runs=finished,
        progress=(finished + under_way) / max(comparison.runs, 1),
        complete=prepared and all(job.state == JobState.DONE for job in mine),
        errors=list(dict.fromkeys(job.error for job in mine if job.error)),
    )


def _step(active: list[Job]) -> str:
    running = [job for job in active if job.state == JobState.RUNNING]
    if any(job.cancel_requested for job in active):
        return "Cancelling"
    if not running:
        return "Waiting for a worker"
    job = running[0]
    return job.step if job.kind == PREPARE.name and job.step else job.title

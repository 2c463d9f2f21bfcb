"""Decides when to encode and when to run a round."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, enqueue_once, live_workers
from tamis.labelling.models import Assignment, State
from tamis.learning.learners.table import LEARNERS
from tamis.projects.models import Project
from tamis.rounds.models import QueueEntry, Round

ENCODE = JobKind("encode", Queue.BULK, "Reading the texts")
QUICK_ROUND = JobKind("round", Queue.QUICK, "Learning from the answers")
DEEP_ROUND = JobKind("round", Queue.DEEP, "Training the deep model")

# Answers that arrive within this time share one round.
_GATHER_SECONDS = 1.0
_DEEP_GROWTH = 1.25
_DEEP_LEAST_GAIN = 20


def serving_round(db: Session, project: Project) -> Round | None:
    return db.get(Round, project.round_id) if project.round_id else None


def request_encoding(db: Session, project: Project) -> None:
    """Splits the pool between the workers that can encode it."""
    parts = max(1, sum(worker.encodes for worker in live_workers(db, Queue.BULK)))
    for part in range(parts):
        share = {"part": part, "parts": parts}
        enqueue_once(db, ENCODE, project.id, share, lane=f"encode {part + 1} of {parts}")


def request_round(db: Session, project: Project, *, urgent: bool = True) -> Job:
    """Requests that arrive before the round starts merge into it."""
    kind = DEEP_ROUND if LEARNERS[project.settings.learner].deep else QUICK_ROUND
    delay = 0 if urgent else _GATHER_SECONDS
    return enqueue_once(db, kind, project.id, lane=f"{kind.queue} round", delay=delay)


def after_labels_changed(db: Session, project: Project) -> None:
    settings = project.settings
    if settings.pace == "rounds":
        if _batch_is_done(db, project):
            request_round(db, project)
    elif not LEARNERS[settings.learner].deep:
        request_round(db, project, urgent=False)
    elif _deep_round_is_due(db, project):
        request_round(db, project)


def _deep_round_is_due(db: Session, project: Project) -> bool:
    if any(job.kind == "round" for job in active_jobs(db, project.id)):
        return False
    serving = serving_round(db, project)
    seen = serving.labelled if serving else 0
    grown = project.labelled >= max(seen * _DEEP_GROWTH, seen + _DEEP_LEAST_GAIN)
    return grown or (serving is not None and serving.picked > 0 and _batch_is_done(db, project))


def _batch_is_done(db: Session, project: Project) -> bool:
    dealt_with = exists().where(
        Assignment.item_id == QueueEntry.item_id,
        Assignment.state.not_in((State.OPEN, State.EXPIRED)),
    )
    waiting = select(QueueEntry.rank).where(QueueEntry.project_id == project.id, ~dealt_with)
    return db.scalar(waiting.limit(1)) is None


def awaits_batch(db: Session, project: Project) -> bool:
    """At the pace `rounds` people wait between batches, but only for a round that will come."""
    if project.settings.pace != "rounds":
        return False
    if any(job.kind in ("encode", "round") for job in active_jobs(db, project.id)):
        return bool(live_workers(db))
    return not _batch_is_done(db, project)


def after_encoding(db: Session, project: Project, *, finished: bool) -> None:
    """Only a quick, continuous loop is worth running on each new slice of features."""
    settings = project.settings
    follows_closely = settings.pace == "continuous" and not LEARNERS[settings.learner].deep
    if finished or follows_closely:
        request_round(db, project, urgent=finished or project.round_id is None)

"""Decides when to encode and when to run a round."""

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.models import ACTIVE, Job, JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import (
    JobKind,
    active_jobs,
    cancel,
    enqueue_once,
    lane_key,
    live_workers,
    waiting_in,
)
from tamis.labelling.models import Assignment, State
from tamis.projects.models import DRAW_RANGE, Project
from tamis.rounds import contests
from tamis.rounds.models import QueueEntry, Round

ENCODE = JobKind("encode", Queue.BULK, "Reading the texts")
QUICK_ROUND = JobKind("round", Queue.QUICK, "Learning from the answers")
DEEP_ROUND = JobKind("round", Queue.DEEP, "Training a model and choosing items")

_LEAST_GATHERING_SECONDS, _MOST_GATHERING_SECONDS = 1.0, 5.0
_BUSY_SHARE = 0.4
_STOPPED = Job.state.in_((JobState.FAILED, JobState.CANCELLED))


def serving_round(db: Session, project: Project) -> Round | None:
    return db.get(Round, project.round_id) if project.round_id else None


def serving_model(db: Session, project: Project) -> Round:
    serving = serving_round(db, project)
    if serving is None or not serving.has_model:
        raise Conflict("There is no model yet. Label a few items first.")
    return serving


def request_encoding(db: Session, project: Project) -> None:
    """Splits the pool between the workers that can encode it."""
    parts = max(1, sum(worker.encodes for worker in live_workers(db, Queue.BULK)))
    for part in range(parts):
        share = {"part": part, "parts": parts}
        enqueue_once(db, ENCODE, project.id, share, lane=f"encode {part + 1} of {parts}")


def encoding_has_stopped(db: Session, project: Project) -> bool:
    """Whether a part of the latest encoding failed or was cancelled, and none is under way."""
    states = _encoding_states(db, project)
    return states.isdisjoint(ACTIVE) and bool(states - {JobState.DONE})


def repair_features(db: Session, project: Project) -> None:
    """For features that are missing. What an admin has cancelled waits for an admin."""
    cancelled = JobState.CANCELLED in _encoding_states(db, project)
    if not cancelled and not features_are_coming(db, project):
        request_encoding(db, project)


def _encoding_states(db: Session, project: Project) -> set[str]:
    last_in_lane = select(func.max(Job.id)).filter_by(project_id=project.id, kind=ENCODE.name)
    latest = select(Job).where(Job.id.in_(last_in_lane.group_by(Job.lane))).order_by(Job.id)
    jobs = db.scalars(latest).all()
    return {job.state for job in jobs if job.payload["parts"] == jobs[-1].payload["parts"]}


def features_are_coming(db: Session, project: Project) -> bool:
    return any(job.kind in ("encode", "import_file") for job in active_jobs(db, project.id))


def request_round(db: Session, project: Project, delay: float = 0) -> Job:
    """Requests that arrive before the round starts merge into it."""
    kind, asked = _round_kind(project), {"labelled": project.labelled}
    return enqueue_once(db, kind, project.id, asked, lane=_lane(kind), delay=delay)


def gather_round(db: Session, project: Project) -> None:
    """Asks for a round that can wait for a few more answers."""
    if not waiting_in(db, project.id, _lane(_round_kind(project))):
        request_round(db, project, _gathering_seconds(db, project))


def _round_kind(project: Project) -> JobKind:
    return DEEP_ROUND if project.settings.slow else QUICK_ROUND


def _lane(kind: JobKind) -> str:
    return f"{kind.queue} round"


def _gathering_seconds(db: Session, project: Project) -> float:
    """Answers within this time share a round. Rounds with no rest between would slow answering."""
    serving = serving_round(db, project)
    wanted = serving.seconds / _BUSY_SHARE if serving else 0
    return min(max(wanted, _LEAST_GATHERING_SECONDS), _MOST_GATHERING_SECONDS)


def forget_stopped_rounds(db: Session, project: Project) -> None:
    lanes = [lane_key(project.id, _lane(kind)) for kind in (QUICK_ROUND, DEEP_ROUND)]
    db.execute(delete(Job).where(Job.lane.in_(lanes), _STOPPED))


def abandon_rounds(db: Session, project: Project) -> None:
    """After a change of method, what the old one was training or failing at is of no use."""
    forget_stopped_rounds(db, project)
    for job in active_jobs(db, project.id):
        if job.kind in ("round", "challenge") and job.queue == Queue.DEEP:
            cancel(db, job)


def _stalled(db: Session, project: Project) -> bool:
    """A round that failed or was cancelled is tried again only once the labels have grown."""
    lane = lane_key(project.id, _lane(_round_kind(project)))
    last = select(Job.payload).where(Job.lane == lane, _STOPPED).order_by(Job.id.desc())
    asked = db.scalar(last.limit(1))
    return asked is not None and not contests.has_grown(project, asked.get("labelled", 0))


def after_labels_changed(db: Session, project: Project) -> None:
    settings = project.settings
    if project.validation_start < DRAW_RANGE:
        contests.start_waiting(db, project)
    if settings.pace == "continuous" and not settings.slow:
        gather_round(db, project)
        return
    is_due = _batch_is_done if settings.pace == "rounds" else _deep_round_is_due
    if is_due(db, project) and not _stalled(db, project):
        request_round(db, project)


def _deep_round_is_due(db: Session, project: Project) -> bool:
    if any(job.kind == "round" for job in active_jobs(db, project.id)):
        return False
    serving = serving_round(db, project)
    grown = contests.has_grown(project, serving.labelled if serving else 0)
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
    follows_closely = settings.pace == "continuous" and not settings.slow
    if finished or (follows_closely and project.round_id is None):
        request_round(db, project)
    elif follows_closely:
        gather_round(db, project)

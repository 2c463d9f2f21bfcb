"""Challengers and tuning: the jobs that choose between models, and the labels that judge them."""

from contextlib import suppress
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, enqueue_once, lane_key, live_workers
from tamis.labelling.models import Assignment, Purpose
from tamis.learning.learners.table import LEARNERS
from tamis.pools.models import EVER_LABELLED, FRESH, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.quality.steering import wholly_random
from tamis.rounds.models import Contest

CHALLENGE = JobKind("challenge", Queue.DEEP, "Trying a challenger")
TUNE = JobKind("tune", Queue.DEEP, "Tuning the deep learner")
_KINDS = {kind.name: kind for kind in (CHALLENGE, TUNE)}

FEWEST_JUDGES = 30
TUNABLE = ("fine-tune", "ccw")

_SLICE_SHARE, _LARGEST_SLICE = 0.2, 200
_GROWTH, _LEAST_GAIN = 1.25, 20
_FIRST_UNASKED_CHALLENGE = 100


def has_grown(project: Project, since: int) -> bool:
    """Whether there are enough new labels to be worth minutes of training."""
    return project.labelled >= max(since * _GROWTH, since + _LEAST_GAIN)


def contest_of(db: Session, project: Project) -> Contest:
    """Call it under the project's lock."""
    contest = db.get(Contest, project.id)
    if contest is None:
        db.add(contest := Contest(project_id=project.id, waiting={}, labelled=0, tuned_on=[]))
        db.flush()
    return contest


def latest_job(db: Session, project: Project, kind: JobKind) -> Job | None:
    jobs = select(Job).where(Job.lane == lane_key(project.id, kind.name))
    return db.scalar(jobs.order_by(Job.id.desc()).limit(1))


def judges(db: Session, project: Project, kind: JobKind) -> list[int]:
    """The labelled items of the validation slice that may judge this kind of job.

    Those that a strategy picked before the slice was reserved are left out: they are the ones
    that the serving model found hard.
    """
    drawn = exists().where(Assignment.item_id == Item.id, Assignment.purpose == Purpose.VALIDATION)
    labels = select(Item.id, Item.label).where(
        Item.project_id == project.id, EVER_LABELLED, Item.draw >= project.validation_start
    )
    if not wholly_random(db, project):
        labels = labels.where(drawn | Item.trusted.is_not(None))
    contest, trains = db.get(Contest, project.id), project.settings.kind.trains
    spent = set(contest.tuned_on if contest and kind == CHALLENGE else ())
    rows = db.execute(labels.where(Item.label.is_not(None)))
    return [id_ for id_, label in rows if trains(label) and id_ not in spent]


def request_challenge(db: Session, project: Project) -> Job | None:
    """None while it waits for validation labels."""
    if LEARNERS[project.settings.learner].deep:
        raise Conflict("A deep learner is serving already. Challengers run against a quick one.")
    contest_of(db, project).labelled = project.labelled
    return _request(db, project, CHALLENGE, {})


def learner_to_tune(project: Project) -> str:
    settings = project.settings
    return settings.learner if LEARNERS[settings.learner].deep else settings.challenger_learner


def request_tuning(db: Session, project: Project, trials: int) -> Job | None:
    if (learner := learner_to_tune(project)) not in TUNABLE:
        raise Conflict(f"“{learner}” cannot be tuned. Choose {' or '.join(TUNABLE)}.")
    return _request(db, project, TUNE, {"trials": trials})


def _request(db: Session, project: Project, kind: JobKind, payload: dict[str, Any]) -> Job | None:
    if any(job.kind == kind.name for job in active_jobs(db, project.id)):
        raise Conflict(f"{kind.title} is under way already. Wait for it, or cancel it.")
    reserved = project.validation_start
    if reserved == DRAW_RANGE:
        share = min(_SLICE_SHARE, _LARGEST_SLICE / max(1, project.items - project.footnoted))
        project.validation_start = DRAW_RANGE - int(DRAW_RANGE * share)
    unread = select(func.count(Item.draw.distinct())).where(
        Item.project_id == project.id, FRESH, Item.draw >= project.validation_start
    )
    if len(judges(db, project, kind)) + (db.scalar(unread) or 0) < FEWEST_JUDGES:
        project.validation_start = reserved
        raise Conflict(
            f"This needs {FEWEST_JUDGES} randomly drawn items to judge by, and too few are left "
            "unlabelled. Import more, or choose the learner yourself under Settings, Advanced."
        )
    contest = contest_of(db, project)
    contest.waiting = contest.waiting | {kind.name: payload}
    return start_waiting(db, project).get(kind.name)


def start_waiting(db: Session, project: Project) -> dict[str, Job]:
    """Starts the jobs whose validation labels have come in."""
    contest = db.get(Contest, project.id)
    started: dict[str, Job] = {}
    if contest is None:
        return started
    for name, payload in contest.waiting.items():
        # Counting reads every label, so it waits until enough can have come in.
        if project.labelled < payload.get("not_before", 0):
            continue
        if (missing := FEWEST_JUDGES - len(judges(db, project, _KINDS[name]))) > 0:
            later = payload | {"not_before": project.labelled + missing}
            contest.waiting = contest.waiting | {name: later}
        else:
            started[name] = enqueue_once(db, _KINDS[name], project.id, payload, lane=name)
            stop_waiting(db, project, name)
    return started


def stop_waiting(db: Session, project: Project, name: str) -> None:
    contest = contest_of(db, project)
    contest.waiting = {other: asked for other, asked in contest.waiting.items() if other != name}


def challenge_if_due(db: Session, project: Project) -> None:
    settings = project.settings
    if settings.challenger == "off" or LEARNERS[settings.learner].deep:
        return
    if project.labelled < _FIRST_UNASKED_CHALLENGE:
        return
    if settings.challenger == "automatic" and not any(
        worker.has_gpu for worker in live_workers(db, Queue.DEEP)
    ):
        return
    if has_grown(project, contest_of(db, project).labelled):
        with suppress(Conflict):
            request_challenge(db, project)

"""Trains the challenger beside the project's learner, and lets it take over if it wins."""

import random
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.errors import Conflict
from tamis.learning.evaluation.metrics import metric
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Model, Training
from tamis.learning.task import Array, Task
from tamis.projects.models import Project
from tamis.projects.settings import Settings
from tamis.rounds import contests
from tamis.rounds.service import request_round
from tamis_workers.rounds import Setup, play
from tamis_workers.running import Run
from tamis_workers.snapshot import Snapshot, judging_snapshot

_RESAMPLES = 400
# A deep model slows the loop down, so a lead that chance gives easily is not enough.
_CLEAR_LEAD = 0.8


def run(job: Run) -> dict[str, Any]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        before = project.settings
        if LEARNERS[before.learner].deep:
            raise Conflict("A deep learner has been chosen meanwhile, so no challenger ran.")
        snapshot = judging_snapshot(db, project, contests.CHALLENGE)
        after = before.changed(
            {"learner": before.challenger_learner, "learner_options": before.challenger_options}
        )
        setup = Setup.of(db, snapshot, after)
    seed, judges = random.getrandbits(32), snapshot.validation
    # The serving model may have trained on the judges before their slice was reserved.
    holder, challenger = (_fit(job, snapshot, settings, seed) for settings in (before, after))
    held, challenged = (m.predict(snapshot.pool, judges.rows).values for m in (holder, challenger))
    task = before.task
    result = {
        "learner": after.learner,
        "judges": len(judges),
        "holder": metric(task, judges.values, held),
        "challenger": metric(task, judges.values, challenged),
        "won": False,
    }
    if _lead(task, judges.values, held, challenged) < _CLEAR_LEAD:
        return result

    def take_over(db: Session, current: Project) -> None:
        now = current.settings
        if _terms(now) != _terms(before):
            raise Conflict("The settings changed while the challenger trained. Start it again.")
        current.settings = now.changed(asdict(after.method))
        contests.contest_of(db, current).displaced = asdict(before.method)
        if (current.audit_end, current.pool_version) != (project.audit_end, project.pool_version):
            request_round(db, current)

    return result | {"won": bool(play(job, setup, seed, trained=challenger, prepare=take_over))}


def _terms(settings: Settings) -> tuple[object, ...]:
    return settings.method, settings.task, settings.challenger, settings.challenger_options


def _fit(job: Run, snapshot: Snapshot, settings: Settings, seed: int) -> Model:
    """With no validation labels: picking the best epoch on its judges would favour a model."""
    learner = LEARNERS[settings.learner]
    training = Training(
        settings.task,
        snapshot.pool,
        snapshot.evidence,
        np.random.default_rng(seed),
        options=learner.options.checked(learner.name, settings.learner_options),
        unlabelled=snapshot.candidates,
        progress=job.progress,
    )
    if not (model := learner.fit(training) if snapshot.evidence else None):
        raise Conflict("There is too little to learn from yet. Label more items, then try again.")
    return model


def _lead(task: Task, truth: Array, held: Array, challenged: Array) -> float:
    """The share of paired bootstrap samples in which the challenger is ahead."""
    samples = np.random.default_rng(0).integers(len(truth), size=(_RESAMPLES, len(truth)))
    ahead = [
        metric(task, truth[at], challenged[at]) > metric(task, truth[at], held[at])
        for at in samples
    ]
    return float(np.mean(ahead))

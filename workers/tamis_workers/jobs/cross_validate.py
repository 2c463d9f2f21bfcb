"""Measures a project that is drawn wholly at random, where every label trains."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import cast

import numpy as np
from sqlalchemy import delete

from tamis.database.engine import reading
from tamis.database.schema import now
from tamis.jobs.models import Job
from tamis.learning.evaluation.cross_validation import cross_validate
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS, Learner
from tamis.learning.model import Model, Prediction, Training
from tamis.learning.task import Array, Rows
from tamis.projects.models import Project
from tamis.quality.report import Basis
from tamis.quality.service import keep_cross_validation
from tamis.quality.steering import wholly_random
from tamis.rounds.service import serving_round
from tamis_workers import samples
from tamis_workers.measuring import begin_report, stored_values
from tamis_workers.running import Run
from tamis_workers.snapshot import take_snapshot

_KEEP_ENDED_JOBS = timedelta(minutes=30)


@dataclass
class _Witness:
    """Stands in for a learner and its model, to note each fold's predictions."""

    learner: Learner
    model: Model | None = None
    rows: list[Rows] = field(default_factory=list)
    values: list[Array] = field(default_factory=list)

    def fit(self, training: Training) -> "_Witness | None":
        self.model = self.learner.fit(training)
        return self if self.model else None

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        assert self.model is not None
        prediction = self.model.predict(pool, rows)
        self.rows.append(rows)
        self.values.append(prediction.values)
        return prediction


def run(job: Run) -> None:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        serving = serving_round(db, project)
        if serving is None or project.audit_end or not wholly_random(db, project):
            return
        learner, settings = LEARNERS[serving.learner], project.settings
        if learner.deep != (job.job.queue == "deep"):
            return
        snapshot = take_snapshot(db, project)
        population = samples.population_of(db, snapshot)
        drawn = samples.drawn_sample(db, snapshot, population)
    report = begin_report(Basis.CROSS_VALIDATION, learner.name, snapshot, population, drawn, drawn)
    held_out = None
    if report.obstacle is None:
        chosen = learner.name == settings.learner
        options = settings.learner_options if chosen else settings.challenger_options
        training = Training(
            settings.task,
            snapshot.pool,
            snapshot.evidence,
            np.random.default_rng(0),
            options=learner.options.checked(learner.name, options),
            unlabelled=snapshot.candidates,
            validation=snapshot.validation,
            progress=job.progress,
        )
        witness = _Witness(learner)
        rows = snapshot.pool.rows_of(drawn.labels.ids)
        assessment = cross_validate(cast(Learner, witness), training, drawn=rows)
        report = report.with_assessment(assessment)
        report.sampled, report.seconds = assessment.count, job.seconds
        report.unsampled_share = samples.unsampled_share(population, drawn)
        if assessment.estimate:
            held_out = stored_values(
                snapshot, np.concatenate(witness.rows), np.concatenate(witness.values)
            )
    with job.changing_project() as (db, current):
        keep_cross_validation(db, current, report, held_out)
        old = (Job.project_id == project.id) & (Job.finished_at < now() - _KEEP_ENDED_JOBS)
        db.execute(delete(Job).where(old, Job.kind == job.job.kind))

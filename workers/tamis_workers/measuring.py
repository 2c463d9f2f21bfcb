"""Measures a round's model on the items that were drawn at random."""

from typing import Any

import numpy as np
import orjson
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.learning.evaluation.assessment import FEWEST_LABELS, assess
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.noise import wrong_labels_left
from tamis.learning.evaluation.stopping import STOP_SET, is_checkpoint, stability
from tamis.learning.learners.table import LEARNERS
from tamis.learning.loop import Outcome
from tamis.learning.model import Prediction
from tamis.learning.task import Array, Rows
from tamis.pools import slices
from tamis.projects.models import Project
from tamis.quality.models import QualityRecord
from tamis.quality.progress import is_finished
from tamis.quality.report import Basis, Obstacle, Report
from tamis.quality.service import keep_round
from tamis.quality.steering import note_queue, wholly_random
from tamis.rounds.models import Round
from tamis.rounds.service import request_round
from tamis_workers import samples
from tamis_workers.pool_view import imported
from tamis_workers.samples import Population, Sample
from tamis_workers.snapshot import Snapshot

_PREDICTIONS = "measured.json"
_MOST_JUDGED = 5000
_DEEP_STOP_SET = 500


def measure_round(new: Round, snapshot: Snapshot, outcome: Outcome) -> dict[str, Any] | None:
    """The round's `quality`. Call it once its folder exists, before it is published."""
    project = snapshot.project
    with reading() as db:
        population = samples.population_of(db, snapshot)
        test_set = samples.imported_test_set(snapshot, population)
        if at_random := not project.audit_end and wholly_random(db, project):
            drawn = samples.drawn_sample(db, snapshot, population)
        else:
            drawn = samples.audit_sample(db, snapshot, population)
        basis, sample = Basis.CROSS_VALIDATION if at_random else Basis.AUDIT, drawn
        if len(test_set) >= FEWEST_LABELS:
            basis, sample = Basis.TEST_SET, test_set
        report = begin_report(basis, new.learner, snapshot, population, sample, drawn)
        is_point, last_stop_set = _last_point(db, project, report)

    held_out = stop_set = None
    if outcome.model is None:
        report.obstacle = report.obstacle or Obstacle.NO_MODEL
    elif basis == Basis.CROSS_VALIDATION:
        waits = Obstacle.ON_REQUEST if LEARNERS[new.learner].deep else Obstacle.MEASURING
        report.obstacle = report.obstacle or waits
    elif report.obstacle is None:
        report, held_out = _judge(report, snapshot, outcome, population, sample)
    if outcome.model and is_point:
        report.stability, stop_set = _compare(snapshot, outcome, population, last_stop_set)
    (new.folder / _PREDICTIONS).write_bytes(orjson.dumps([held_out, stop_set]))
    return report.model_dump(mode="json")


def after_publishing(db: Session, project: Project, new: Round) -> None:
    """Call it under the project's lock, for a round that has just begun to serve."""
    report = Report.model_validate(new.quality)
    record = keep_round(
        db, project, report, *orjson.loads((new.folder / _PREDICTIONS).read_bytes())
    )
    note_queue(record, new.settings.strategy)
    # Someone may have answered a card from a strategy's queue after the change to random.
    unreserved = report.obstacle == Obstacle.AUDIT_USED_UP and not project.audit_end
    if unreserved and project.settings.strategy == "random" and not is_finished(db, project):
        slices.reserve_audit(db, project)
        if project.audit_end:
            request_round(db, project)


def begin_report(
    basis: Basis,
    learner: str,
    snapshot: Snapshot,
    population: Population,
    sample: Sample,
    drawn: Sample,
) -> Report:
    """All that needs no model. The figure will rest on `sample`; `drawn` is from the pool."""
    project, task = snapshot.project, snapshot.project.settings.task
    obstacle = None
    if len(sample) < FEWEST_LABELS:
        all_imported = len(population.trusted) and not len(population.ids)
        obstacle = Obstacle.ALL_IMPORTED if all_imported else sample.shortage
    return Report(
        basis=basis,
        learner=learner,
        shape=(len(task.labels), *task.scale),
        label_version=project.label_version,
        labels=max(0, project.labelled - len(population.trusted)),
        imported=len(population.trusted),
        sampled=len(sample),
        skipped=sample.skipped,
        obstacle=obstacle,
        wrong_labels_left=_wrong_labels_left(snapshot, population, drawn),
    )


def stored_values(snapshot: Snapshot, rows: Rows, values: Array) -> dict[str, Any]:
    settings = snapshot.project.settings
    return {
        "labels": settings.labels,
        "ids": snapshot.pool.ids[rows].tolist(),
        "values": settings.kind.from_array(values),
    }


def _predict(snapshot: Snapshot, outcome: Outcome, rows: Rows) -> Prediction:
    assert outcome.model is not None
    whole = outcome.pool_prediction
    return whole.take(rows) if whole else outcome.model.predict(snapshot.pool, rows)


def _head_rows(snapshot: Snapshot, population: Population) -> Rows:
    pool = snapshot.pool
    key = "rows of the head", snapshot.project.pool_version
    rows = pool.memo(key, lambda: pool.rows_of(population.head_ids))
    return rows[rows >= 0]


def _judge(
    report: Report, snapshot: Snapshot, outcome: Outcome, population: Population, sample: Sample
) -> tuple[Report, dict[str, Any] | None]:
    rows = snapshot.pool.rows_of(sample.labels.ids)
    judged = np.flatnonzero(rows >= 0)[:_MOST_JUDGED]
    report.sampled = len(judged)
    if len(judged) < FEWEST_LABELS:
        return report.model_copy(update={"obstacle": Obstacle.TOO_FEW}), None
    prediction, pool_values = _predict(snapshot, outcome, rows[judged]), None
    if outcome.pool_prediction and report.basis == Basis.AUDIT:
        pool_values = outcome.pool_prediction.values[_head_rows(snapshot, population)]
    # The seed is fixed, so that the figure moves only when labels or predictions do.
    assessment = assess(
        snapshot.project.settings.task,
        sample.labels.values[judged],
        prediction,
        np.random.default_rng(0),
        pool_values=pool_values,
    )
    held_out = stored_values(snapshot, rows[judged], prediction.values)
    return report.with_assessment(assessment), held_out


def _last_point(
    db: Session, project: Project, report: Report
) -> tuple[bool, dict[str, Any] | None]:
    """Whether the curve is due another point, and if so the predictions at its last one."""
    record = db.get(QualityRecord, project.id)
    passed = [p["labels"] for p in (record.curve if record else ()) if p["labels"] <= report.labels]
    due = is_checkpoint(report.labels, max(passed, default=0))
    return due, record.stop_set if due and record and passed else None


def _compare(
    snapshot: Snapshot, outcome: Outcome, population: Population, before: dict[str, Any] | None
) -> tuple[float | None, dict[str, Any] | None]:
    """How alike the predictions are to those at the last point, and those to keep for the next."""
    settings = snapshot.project.settings
    size = STOP_SET if outcome.pool_prediction else _DEEP_STOP_SET
    rows = _head_rows(snapshot, population)[:size]
    if not len(rows):
        return None, None
    values, alike = _predict(snapshot, outcome, rows).values, None
    if before and tuple(before["labels"]) == settings.labels:
        _, then, now = np.intersect1d(before["ids"], snapshot.pool.ids[rows], return_indices=True)
        if len(now) >= FEWEST_LABELS:
            earlier = settings.kind.to_array(before["values"])
            alike = stability(settings.task, earlier[then], values[now])
    return alike, stored_values(snapshot, rows, values)


def _wrong_labels_left(
    snapshot: Snapshot, population: Population, drawn: Sample
) -> Estimate | None:
    project, labels = snapshot.project, snapshot.labels
    if not project.given or project.settings.task.kind != "class":
        return None
    given = imported(project).given
    key = "given in the population", project.pool_version
    inside = snapshot.pool.memo(key, lambda: np.flatnonzero(population.holds(given.ids)))
    ids, values = given.ids[inside], given.values[inside]
    if not len(ids):
        return None

    def count(item_ids: Array, answers: Array) -> tuple[int, int]:
        places = np.searchsorted(ids, item_ids).clip(max=len(ids) - 1)
        reviewed = ids[places] == item_ids
        return int(reviewed.sum()), int((reviewed & (values[places] != answers)).sum())

    sampled, wrong = count(drawn.labels.ids, drawn.labels.values)
    reviewed, corrected = count(labels.ids, labels.values)
    return wrong_labels_left(
        given=len(ids),
        sampled=sampled,
        wrong_in_sample=wrong,
        reviewed=reviewed,
        corrected=corrected,
    )

"""Keeps each measurement, and asks for those that are too slow for a round."""

from datetime import timedelta
from typing import Any

from sqlalchemy.orm import Session

from tamis.database.schema import now
from tamis.errors import Conflict
from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, enqueue_once
from tamis.kinds import Value
from tamis.learning.evaluation.stopping import audit_share
from tamis.learning.learners.table import LEARNERS
from tamis.projects.models import Project
from tamis.quality.models import QualityRecord
from tamis.quality.report import Basis, Obstacle, Point, Report
from tamis.rounds.service import serving_round

CROSS_VALIDATE = JobKind("cross_validate", Queue.BULK, "Measuring quality")
_CROSS_VALIDATE_DEEP = JobKind(CROSS_VALIDATE.name, Queue.DEEP, "Measuring the deep model")

# Between points of the curve, cross-validation waits for a pause in the answers.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0


def latest_report(db: Session, project: Project) -> Report | None:
    record = db.get(QualityRecord, project.id)
    return Report.model_validate(record.report) if record else None


def held_out_predictions(db: Session, project: Project) -> dict[int, Value]:
    """Labelled items' ids, each with the value from a model that did not train on that item."""
    record = db.get(QualityRecord, project.id)
    stored = record and record.held_out
    return dict(zip(stored["ids"], stored["values"], strict=True)) if stored else {}


def keep_round(
    db: Session,
    project: Project,
    report: Report,
    held_out: dict[str, Any] | None,
    stop_set: dict[str, Any] | None,
) -> QualityRecord:
    """Call it under the project's lock. A `stop_set` makes the round a point of the curve."""
    record = db.get(QualityRecord, project.id)
    before = Report.model_validate(record.report) if record else report
    record = record or QualityRecord(project_id=project.id, steering=[], curve=[])
    comparable = (before.basis, before.shape) == (report.basis, report.shape)
    curve = [point for point in record.curve if comparable and point["labels"] <= report.labels]
    if stop_set:
        point = Point(
            labels=report.labels,
            learner=report.learner,
            estimate=report.estimate,
            stability=report.stability,
        )
        curve.append(point.model_dump())
        record.stop_set = stop_set
    waits = report.obstacle in (Obstacle.MEASURING, Obstacle.ON_REQUEST)
    shown = report
    if waits and comparable and before.assessment and before.learner == report.learner:
        # The last cross-validation stands until the next, and says which labels it saw.
        counts = {"imported": report.imported, "wrong_labels_left": report.wrong_labels_left}
        shown = before.model_copy(update=counts)
    else:
        record.held_out = held_out
    record.report, record.curve = shown.model_dump(mode="json"), curve
    db.add(record)
    project.audit_effort = _audit_effort(project, report)
    if report.obstacle == Obstacle.MEASURING:
        _schedule(db, project, shown, urgent=stop_set is not None)
    return record


def _audit_effort(project: Project, report: Report) -> float:
    if report.basis == Basis.TEST_SET:
        # The audit is then needed only to count the wrong labels.
        return float(project.given > 0)
    return audit_share(1.0, report.estimate) if report.basis == Basis.AUDIT else 1.0


def _schedule(db: Session, project: Project, last: Report, *, urgent: bool) -> None:
    pause = 0 if urgent else min(max(4 * last.seconds, _SHORTEST_PAUSE), _LONGEST_PAUSE)
    job = enqueue_once(db, CROSS_VALIDATE, project.id, lane="cross-validation", delay=pause)
    if job.due_at > now():
        job.due_at = now() + timedelta(seconds=pause)


def request_cross_validation(db: Session, project: Project) -> Job:
    """For a deep learner it costs five trainings, so an admin has to ask."""
    report = latest_report(db, project)
    if report is None or report.basis != Basis.CROSS_VALIDATION:
        raise Conflict("Only a project drawn wholly at random is measured by cross-validation.")
    kind = _CROSS_VALIDATE_DEEP if LEARNERS[report.learner].deep else CROSS_VALIDATE
    lane = "deep cross-validation" if kind.queue == Queue.DEEP else "cross-validation"
    return enqueue_once(db, kind, project.id, lane=lane)


def keep_cross_validation(
    db: Session, project: Project, report: Report, held_out: dict[str, Any] | None
) -> None:
    """Call it under the project's lock. A result that settings have overtaken is dropped."""
    record = db.get_one(QualityRecord, project.id)
    last = Report.model_validate(record.report)
    if (last.basis, last.shape, last.learner) != (report.basis, report.shape, report.learner):
        return
    stored = report.model_dump(mode="json")
    record.report, record.held_out = stored, held_out
    curve = [Point.model_validate(point) for point in record.curve]
    if curve and curve[-1].estimate is None and curve[-1].labels <= report.labels:
        curve[-1].labels, curve[-1].estimate = report.labels, report.estimate
        record.curve = [point.model_dump() for point in curve]
    serving = serving_round(db, project)
    if serving and serving.label_version == report.label_version:
        serving.quality = stored

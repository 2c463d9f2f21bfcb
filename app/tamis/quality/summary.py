"""How good the model is, and whether to go on: for the project page and the API alike."""

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from tamis.learning.evaluation.assessment import FEWEST_LABELS, Assessment
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.metrics import METRIC_NAMES
from tamis.learning.evaluation.scoring import Subgroup
from tamis.learning.evaluation.stopping import is_checkpoint
from tamis.projects.models import Project
from tamis.quality.advice import FINISHED, Advice, stopping_advice
from tamis.quality.models import QualityRecord
from tamis.quality.progress import corrections_by_round, is_finished, recent_yield
from tamis.quality.report import Basis, Obstacle, Point, Report
from tamis.quality.subgroups import subgroups_by_trait


class CurvePoint(BaseModel):
    labels: int
    estimate: Estimate


class Corrections(BaseModel):
    first_round: int
    last_round: int
    reviewed: int
    corrected: int


class Reviews(BaseModel):
    wrong_labels_left: Estimate | None
    recent_reviewed: int
    recent_corrected: int
    by_round: list[Corrections] = Field(description="Newest first.")


class Quality(BaseModel):
    metric: str
    estimate: Estimate | None = Field(
        default=None, description="With the ends of its 95% interval."
    )
    obstacle: Obstacle | None = Field(
        default=Obstacle.TOO_FEW, description="Why there is no estimate."
    )
    basis: Basis | None = None
    sampled: int = Field(default=0, description="The labels that the estimate rests on.")
    fewest_sampled: int = FEWEST_LABELS
    skipped: int = Field(default=0, description="Randomly drawn items that were passed over.")
    unsampled_share: float = Field(
        default=0, description="Of the pool: imported too late to be sampled."
    )
    labels: int = Field(description="Those that people have given.")
    measured_at: int = Field(default=0, description="`labels` at the time of the estimate.")
    current: bool = Field(default=False, description="Whether no label has changed since.")
    advice: Advice
    curve: list[CurvePoint] = []
    details: Assessment | None = None
    subgroups: dict[str, list[Subgroup]] = Field(default={}, description="For each trait.")
    reviews: Reviews | None = Field(default=None, description="Where items have given labels.")


def quality_of(db: Session, project: Project) -> Quality:
    record = db.get(QualityRecord, project.id)
    report = Report.model_validate(record.report) if record else None
    points = [Point.model_validate(point) for point in record.curve] if record else []
    spent = max(0, project.labelled - (report.imported if report else 0))
    checks_labels = project.given and project.settings.task.kind == "class"
    recent = recent_yield(db, project) if checks_labels else None
    is_moderation = project.settings.preset == "moderation"
    if is_finished(db, project):
        advice = FINISHED
    else:
        advice = stopping_advice(project, report, points, spent, recent if is_moderation else None)
    quality = Quality(metric=METRIC_NAMES[project.settings.task.kind], labels=spent, advice=advice)
    if recent:
        quality.reviews = Reviews(
            wrong_labels_left=report.wrong_labels_left if report else None,
            recent_reviewed=recent.reviewed,
            recent_corrected=recent.corrected,
            by_round=[Corrections(**row._asdict()) for row in corrections_by_round(db, project)],
        )
    if report is None:
        return quality
    return quality.model_copy(
        update={
            "estimate": report.estimate,
            "obstacle": report.obstacle,
            "basis": report.basis,
            "sampled": report.sampled,
            "skipped": report.skipped,
            "unsampled_share": report.unsampled_share,
            "measured_at": report.labels,
            "current": report.label_version == project.label_version,
            "curve": _curve(points, report),
            "details": report.assessment,
            "subgroups": subgroups_by_trait(db, project) if report.estimate else {},
        }
    )


def _curve(points: list[Point], report: Report) -> list[CurvePoint]:
    figures = [(p.labels, p.estimate) for p in points if p.labels < report.labels]
    if report.estimate and figures and not is_checkpoint(report.labels, figures[-1][0]):
        figures.pop()  # The latest figure stands in for a point that is too near it.
    figures.append((report.labels, report.estimate))
    return [CurvePoint(labels=labels, estimate=value) for labels, value in figures if value]

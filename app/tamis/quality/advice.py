"""Whether to go on labelling."""

from dataclasses import dataclass

from tamis.learning.evaluation.stopping import Checkpoint, advise
from tamis.projects.models import Project
from tamis.quality.progress import RECENT_REVIEWS, Yield
from tamis.quality.report import Obstacle, Point, Report

_POOR_YIELD, _GOOD_YIELD = 2, 5
_MORE_LABELS_WILL_NOT_MEASURE = (
    Obstacle.AUDIT_OFF,
    Obstacle.AUDIT_CLOSED,
    Obstacle.AUDIT_USED_UP,
    Obstacle.ON_REQUEST,
    Obstacle.MEASURING,
    Obstacle.UNMEASURABLE,
)


@dataclass(frozen=True)
class Advice:
    stop: bool
    reason: str
    sentence: str


FINISHED = Advice(True, "finished", "You can stop: every item has a label.")


def stopping_advice(
    project: Project, report: Report | None, curve: list[Point], spent: int, recent: Yield | None
) -> Advice:
    """While items are left to label. `recent` is given where people check old labels."""
    settings = project.settings
    history = [
        Checkpoint(point.labels, point.estimate, point.stability)
        for point in curve
        if report and point.learner == report.learner and point.labels <= spent
    ]
    history.append(Checkpoint(spent, report.estimate if report else None))
    advice = advise(settings.task, history, budget=settings.budget, target=settings.target)
    if recent and advice.reason not in ("budget", "target") and (by_yield := _by_yield(recent)):
        return by_yield
    obstacle = report.obstacle if report else None
    if advice.reason == "unmeasured" and obstacle in _MORE_LABELS_WILL_NOT_MEASURE:
        return Advice(False, advice.reason, "With no figure, Tamis cannot tell if you can stop.")
    return Advice(advice.stop, advice.reason, advice.sentence)


def _by_yield(recent: Yield) -> Advice | None:
    """A model that learnt from many given labels hardly moves, however useful the reviews are."""
    if recent.reviewed < RECENT_REVIEWS:
        sentence = f"Keep going: it takes {RECENT_REVIEWS} reviews to see how much they find."
        return Advice(False, "yield", sentence)
    found = f"of the last {recent.reviewed} reviews found a wrong label."
    if recent.corrected >= _GOOD_YIELD:
        return Advice(False, "yield", f"Keep going: {recent.corrected} {found}")
    if recent.corrected <= _POOR_YIELD:
        few = f"only {recent.corrected}" if recent.corrected else "none"
        return Advice(True, "yield", f"You can stop: {few} {found}")
    return None

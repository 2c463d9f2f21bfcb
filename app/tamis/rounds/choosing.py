"""An admin's decisions on what challengers and tuning have found."""

from typing import Any

from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.models import JobState
from tamis.learning.learners.table import LEARNERS
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES
from tamis.projects.models import Project
from tamis.projects.service import change_settings
from tamis.rounds import contests
from tamis.rounds.models import Contest


def displaced(db: Session, project: Project) -> dict[str, Any] | None:
    """The method that a challenger took over from, while there is any going back to it."""
    contest = db.get(Contest, project.id)
    return contest.displaced if contest and LEARNERS[project.settings.learner].deep else None


def go_back(db: Session, project: Project) -> None:
    """The quick learner retrains on today's labels, and no challenger runs again unasked."""
    former = displaced(db, project)
    if former is None:
        raise Conflict("No challenger has taken over, so there is nothing to go back from.")
    needs = STRATEGIES[project.settings.strategy].needs & FROM_LEARNER
    if needs <= LEARNERS[former["learner"]].gives:
        former = {name: former[name] for name in ("learner", "learner_options")}
    contests.contest_of(db, project).displaced = None
    change_settings(db, project.id, former | {"challenger": "off"})


def apply_tuning(db: Session, project: Project) -> None:
    job = contests.latest_job(db, project, contests.TUNE)
    if job is None or job.state != JobState.DONE:
        raise Conflict("No tuning has finished. Start one on the Model page.")
    if job.result["learner"] != contests.learner_to_tune(project):
        raise Conflict("The learner has changed since it was tuned. Tune it again.")
    settings = project.settings
    name = "learner_options" if LEARNERS[settings.learner].deep else "challenger_options"
    contest = contests.contest_of(db, project)
    contest.tuned_on = sorted({*contest.tuned_on, *job.result["judges"]})
    change_settings(db, project.id, {name: getattr(settings, name) | job.result["options"]})
    job.result = job.result | {"applied": True}

"""Whether a project has been drawn wholly at random."""

from datetime import datetime

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from tamis.accounts.models import IMPORTED, User
from tamis.database.schema import now
from tamis.labelling.models import Assignment, Purpose, State
from tamis.projects.models import Project
from tamis.quality.models import QualityRecord

HANDED_OUT_HERE = Assignment.user_id.not_in(
    select(User.id).where(User.name_key.startswith(IMPORTED))
)
"""Answers from another tool have assignments too, but nobody knows how they were chosen."""


def note_queue(record: QualityRecord, strategy: str) -> None:
    """Call it when a queue that `strategy` filled begins to serve."""
    periods, moment = record.steering, now().isoformat()
    was_steering = bool(periods) and periods[-1][1] is None
    if strategy != "random" and not was_steering:
        record.steering = [*periods, [moment, None]]
    elif strategy == "random" and was_steering:
        record.steering = [*periods[:-1], [periods[-1][0], moment]]


def _time(stored: str | None) -> datetime:
    return datetime.fromisoformat(stored) if stored else now()


def wholly_random(db: Session, project: Project) -> bool:
    """One answer picked by a strategy ends this for good: what it leaves is no longer typical."""
    if project.settings.strategy != "random":
        return False
    record = db.get(QualityRecord, project.id)
    if record is None or not record.steering:
        return True
    periods = [
        Assignment.leased_at.between(_time(start), _time(end)) for start, end in record.steering
    ]
    picked = select(Assignment.id).where(
        Assignment.project_id == project.id,
        Assignment.state == State.ANSWERED,
        Assignment.purpose == Purpose.TRAIN,
        HANDED_OUT_HERE,
        or_(*periods),
    )
    return db.scalar(picked.limit(1)) is None

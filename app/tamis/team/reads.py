"""Loads the answers that the figures on people are made from."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.labelling.models import LATEST_ANSWER, READS, Answer, Assignment, Gold, Purpose, State
from tamis.pools.models import Item
from tamis.projects.models import Project

LATEST = 4000
"""How many answers the figures look back over, so that their cost does not grow."""

_GIVEN = (State.ANSWERED, State.SET_ASIDE)


class Read(NamedTuple):
    user_id: int
    value: Value
    at: datetime
    counts: bool
    """False while it is set aside."""


class Check(NamedTuple):
    user_id: int
    likeness: float
    at: datetime


def latest_reads(db: Session, project: Project, user_id: int | None) -> dict[int, list[Read]]:
    """All reads, in order, of the items that the team or one person answered last."""
    latest = select(Assignment.item_id).where(Assignment.project_id == project.id)
    if user_id is None:
        latest = latest.where(Assignment.state == State.ANSWERED).order_by(Assignment.id.desc())
    else:
        latest = latest.where(Assignment.user_id == user_id, Assignment.answer_id.is_not(None))
        latest = latest.order_by(Assignment.answer_id.desc())
    rows = db.connection().execute(
        select(Assignment.item_id, Assignment.user_id, Assignment.state)
        .add_columns(Answer.value, Answer.created_at)
        .join(Answer, LATEST_ANSWER)
        .where(Assignment.item_id.in_(latest.limit(LATEST)))
        .where(Assignment.purpose.in_(READS), Assignment.state.in_(_GIVEN))
        .order_by(Assignment.item_id, Assignment.id)
    )
    current = project.settings.kind.current
    reads: dict[int, list[Read]] = defaultdict(list)
    for item_id, reader, state, value, at in rows.all():
        reads[item_id].append(Read(reader, current(value), at, state == State.ANSWERED))
    return reads


def checks(db: Session, project: Project, user_id: int | None) -> list[Check]:
    """The latest answers to hidden checks."""
    gold = select(Gold.item_id).where(Gold.project_id == project.id)
    answered = (
        select(Assignment.user_id, Answer.value, Item.label, Answer.created_at)
        .select_from(Assignment)
        .join(Answer, LATEST_ANSWER)
        .join(Item)
        .where(Assignment.item_id.in_(gold), Assignment.purpose == Purpose.GOLD_CHECK)
        .where(Assignment.state.in_(_GIVEN), Item.label.is_not(None))
        .where(*([] if user_id is None else [Assignment.user_id == user_id]))
        .order_by(Assignment.answer_id.desc())
    )
    kind = project.settings.kind
    return [
        Check(reader, kind.likeness(kind.current(value), right), at)
        for reader, value, right, at in db.connection().execute(answered.limit(LATEST))
    ]

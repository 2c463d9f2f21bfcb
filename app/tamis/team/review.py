"""The items that wait for a reviewer, and who has each in hand."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from tamis.accounts.models import User
from tamis.database.schema import now
from tamis.kinds import Value
from tamis.labelling.answers import adjudications
from tamis.labelling.leases import BRIEF_LEASE, Held, lock_for_labelling, refuse_set_aside
from tamis.labelling.models import (
    LATEST_ANSWER,
    READS,
    Answer,
    Assignment,
    Concern,
    Purpose,
    Referral,
    State,
)
from tamis.labelling.resolution import items_of
from tamis.projects.models import Member, Project


class ReviewList(StrEnum):
    QUEUE = "queue"
    WAITING = "waiting"
    SECOND_LOOK = "second-look"


CONCERNS = {
    ReviewList.QUEUE: (Concern.FLAG, Concern.DISAGREEMENT),
    ReviewList.WAITING: (Concern.AWAITS_READ,),
}


class Said(NamedTuple):
    """One person's answer to an item, or their flag."""

    name: str
    value: Value
    """None for a flag."""
    note: str
    reason: str
    decides: bool


def counts(db: Session, project: Project) -> dict[ReviewList, int]:
    counted = select(Referral.concern, func.count()).where(Referral.project_id == project.id)
    found = dict(db.execute(counted.group_by(Referral.concern)).all())
    return {name: sum(found.get(c, 0) for c in concerns) for name, concerns in CONCERNS.items()}


def referred(
    db: Session, project: Project, name: ReviewList, most: int, *only: ColumnElement[bool]
) -> list[int]:
    """Item ids: flags first, and then the oldest first."""
    ids: list[int] = []
    for concern in CONCERNS[name]:
        waiting = select(Referral.item_id).filter_by(project_id=project.id, concern=concern)
        ids += db.scalars(waiting.where(*only).order_by(Referral.answer_id).limit(most - len(ids)))
    return ids


def not_left_by(member: Member) -> ColumnElement[bool]:
    """Referrals that this reviewer has not chosen to leave to others."""
    return ~exists().where(
        Assignment.item_id == Referral.item_id,
        Assignment.user_id == member.user_id,
        Assignment.purpose == Purpose.ADJUDICATION,
        Assignment.answer_id > Referral.answer_id,
        Assignment.state == State.SKIPPED,
    )


def left_alone(db: Session, project: Project, by: Member | None = None) -> set[int]:
    """The items that one reviewer, or any, chose to leave as they were."""
    left = select(Assignment.item_id).filter_by(
        project_id=project.id, state=State.SKIPPED, purpose=Purpose.ADJUDICATION
    )
    return set(db.scalars(left.filter_by(user_id=by.user_id) if by else left))


def hand(
    db: Session, member: Member, candidates: Sequence[int], size: int, start: int | None = None
) -> list[Held]:
    """Leases the item to `start` with, and the first candidates that no other reviewer holds."""
    project = lock_for_labelling(db, member.project_id)
    refuse_set_aside(member)
    held = select(Assignment.item_id).where(
        Assignment.item_id.in_(candidates),
        Assignment.purpose == Purpose.ADJUDICATION,
        Assignment.user_id != member.user_id,
        Assignment.state == State.OPEN,
        Assignment.expires_at > now(),
    )
    taken = set(db.scalars(held))
    ids = [start] * (start is not None) + [id_ for id_ in candidates if id_ not in taken]
    items = items_of(db, project, filter(None, ids[:size]))
    assignments = adjudications(db, member, items)
    for assignment in assignments:
        if assignment.state in (State.OPEN, State.EXPIRED):
            assignment.state, assignment.expires_at = State.OPEN, now() + BRIEF_LEASE
    return list(map(Held, assignments, items))


def what_was_said(db: Session, project: Project, item_ids: Sequence[int]) -> dict[int, list[Said]]:
    """Answers that count, and flags, in the order that people were handed each item."""
    rows = db.execute(
        select(Assignment.item_id, Assignment.purpose, Assignment.state, User.name, Answer)
        .select_from(Assignment)
        .join(Answer, LATEST_ANSWER)
        .join(User, User.id == Assignment.user_id)
        .where(Assignment.item_id.in_(item_ids))
        .order_by(Assignment.id)
    )
    said: dict[int, list[Said]] = defaultdict(list)
    for item_id, purpose, state, name, answer in rows:
        decides = purpose == Purpose.ADJUDICATION
        if state == State.FLAGGED:
            said[item_id].append(Said(name, None, answer.note or "", "", False))
        elif state == State.ANSWERED and (decides or purpose in READS):
            value = project.settings.kind.current(answer.value)
            said[item_id].append(Said(name, value, "", answer.reason or "", decides))
    return said

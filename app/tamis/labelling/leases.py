"""Hands items to people for a limited time."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from tamis.database.schema import now
from tamis.errors import Conflict
from tamis.jobs.service import active_jobs
from tamis.labelling.models import READS, Assignment, Purpose, State
from tamis.labelling.picking import Pick, pick
from tamis.pools.models import Item
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.projects.settings import Settings
from tamis.rounds.service import awaits_batch

LEASE = timedelta(minutes=30)
BRIEF_LEASE = timedelta(minutes=2)
MOST_IN_HAND = 10

_OPEN = select(Assignment).where(
    Assignment.project_id == bindparam("project"), Assignment.state == State.OPEN
)
_MINE_OR_OVERDUE = _OPEN.where(
    (Assignment.user_id == bindparam("user")) | (Assignment.expires_at < bindparam("now"))
)
_LAPSED = select(Assignment).where(
    Assignment.item_id == bindparam("item"),
    Assignment.user_id == bindparam("user"),
    Assignment.purpose.in_(READS),
)


class Idle(StrEnum):
    """Why there is nothing to hand out."""

    FINISHED = "finished"
    HELD = "held by others"
    PREPARING = "preparing"


class Hand(NamedTuple):
    assignments: list[Assignment]
    new: int
    """How many at the end were leased just now."""


def set_state(assignment: Assignment, item: Item, state: State) -> None:
    """The one place where an item's claims change."""
    item.claims -= assignment.claims_item
    assignment.state = state
    item.claims += assignment.claims_item


def lock_for_labelling(db: Session, project_id: int) -> Project:
    project = lock(db, project_id)
    if project.archived:
        raise Conflict("This project is archived. An admin can reopen it in its settings.")
    return project


def hand(db: Session, project_id: int, user_id: int, *, size: int = 1, more: int = 0) -> Hand:
    """A person's open assignments, oldest first, topped up to `size` and then by `more`.

    The first is the one being read. The others are held only briefly, so that they soon
    return to the pool if they are never shown.
    """
    project = lock_for_labelling(db, project_id)
    held = []
    for assignment in db.scalars(
        _MINE_OR_OVERDUE, {"project": project_id, "user": user_id, "now": now()}
    ).all():
        if assignment.user_id != user_id:
            set_state(assignment, db.get_one(Item, assignment.item_id), State.EXPIRED)
        elif assignment.purpose != Purpose.ADJUDICATION:
            held.append(assignment)
    held.sort(key=lambda assignment: (assignment.leased_at, assignment.id))
    before = len(held)
    size = min(MOST_IN_HAND, max(size, before + more))
    while len(held) < size and (picked := pick(db, project, user_id)):
        held.append(_lease(db, project, user_id, picked, BRIEF_LEASE if held or more else LEASE))
    for place, assignment in enumerate(held):
        _renew(assignment, BRIEF_LEASE if place or more else LEASE)
    return Hand(held, len(held) - before)


def _renew(assignment: Assignment, length: timedelta) -> None:
    # Most calls come seconds apart, and need no write.
    if assignment.expires_at < now() + length * 0.8:
        assignment.expires_at = now() + length


def _lease(
    db: Session, project: Project, user_id: int, picked: Pick, length: timedelta
) -> Assignment:
    item = picked.item
    # Someone whose lease ran out gets that same assignment back, not a second one.
    assignment = db.scalar(_LAPSED, {"item": item.id, "user": user_id}) or Assignment(
        project_id=project.id, item_id=item.id, user_id=user_id, state=State.EXPIRED
    )
    assignment.purpose, assignment.suggestion = picked.purpose, picked.suggestion
    assignment.leased_at, assignment.expires_at = now(), now() + length
    if not item.claims:
        item.wanted = reads_wanted(project.settings, item)
    set_state(assignment, item, State.OPEN)
    db.add(assignment)
    db.flush()
    return assignment


def reads_wanted(settings: Settings, item: Item) -> int:
    # The draw's low digits are random too, and unrelated to the slices.
    return settings.overlap if item.draw % 10_000 < settings.overlap_share * 10_000 else 1


def why_idle(db: Session, project: Project, user_id: int) -> Idle:
    if any(job.kind == "import_file" for job in active_jobs(db, project.id)):
        return Idle.PREPARING
    others = _OPEN.where(Assignment.user_id != user_id, Assignment.purpose.in_(READS)).limit(1)
    if db.scalar(others, {"project": project.id}):
        return Idle.HELD
    return Idle.PREPARING if awaits_batch(db, project) else Idle.FINISHED

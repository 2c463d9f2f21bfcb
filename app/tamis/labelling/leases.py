"""Hands items to people for a limited time."""

from datetime import timedelta
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, aliased

from tamis.database.schema import now, spelt
from tamis.errors import Conflict, Forbidden
from tamis.jobs.service import active_jobs
from tamis.labelling.models import READS, Assignment, Purpose, State
from tamis.labelling.overlap import list_part_read, reads_wanted
from tamis.labelling.picking import OUTLOOK, UNSEEN, Outlook, Pick, pick
from tamis.pools.models import Item
from tamis.projects.locking import lock
from tamis.projects.models import Member, Project
from tamis.rounds.service import awaits_batch

LEASE = timedelta(minutes=30)
BRIEF_LEASE = timedelta(minutes=2)
MOST_IN_HAND = 10

_OPEN = (Assignment.project_id == bindparam("project")) & (Assignment.state == spelt(State.OPEN))
_MINE_OR_OVERDUE = (Assignment.user_id == bindparam("user")) | (
    Assignment.expires_at < bindparam("now")
)
# The member is read anew, having perhaps changed while the request waited for the project's lock.
_STANDING = (
    select(Member, Assignment, Item, *OUTLOOK)
    .outerjoin_from(Member, Assignment, _OPEN & _MINE_OR_OVERDUE)
    .outerjoin(Item, Item.id == Assignment.item_id)
    .where(Member.project_id == bindparam("project"), Member.user_id == bindparam("user"))
    .execution_options(populate_existing=True)
)
_lease_of_other = aliased(Assignment)
_HELD_BY_OTHERS = (
    select(_lease_of_other.id)
    .join(Item)
    .where(_lease_of_other.project_id == bindparam("project"), _lease_of_other.state == State.OPEN)
    .where(_lease_of_other.purpose.in_(READS), UNSEEN)
    .limit(1)
)


class Idle(StrEnum):
    """Why there is nothing to hand out."""

    FINISHED = "finished"
    HELD = "held by others"
    PREPARING = "preparing"


class Held(NamedTuple):
    assignment: Assignment
    item: Item


class Hand(NamedTuple):
    held: list[Held]
    new: int
    """How many at the end were leased just now."""


def set_state(assignment: Assignment, item: Item, state: State) -> None:
    """The one place where an item's claims change."""
    item.claims -= assignment.claims_item
    assignment.state = state
    item.claims += assignment.claims_item


def release(db: Session, assignment: Assignment) -> None:
    """Ends a lease. An answer that still comes is kept."""
    item = db.get_one(Item, assignment.item_id)
    set_state(assignment, item, State.EXPIRED)
    if item.wanted > 1:
        list_part_read(db, [item])


def release_all(db: Session, member: Member) -> None:
    """Call it under the project's lock."""
    theirs = select(Assignment).where(_OPEN, Assignment.user_id == member.user_id)
    for assignment in db.scalars(theirs, {"project": member.project_id}).all():
        release(db, assignment)


def lock_for_labelling(db: Session, project_id: int) -> Project:
    project = lock(db, project_id)
    if project.archived:
        raise Conflict("This project is archived. An admin can reopen it in its settings.")
    return project


def refuse_set_aside(member: Member) -> None:
    if member.set_aside:
        raise Forbidden("Your answers in this project have been set aside. Ask one of its admins.")


def hand(db: Session, project: Project, user_id: int, *, size: int = 1, more: int = 0) -> Hand:
    """A person's open assignments, oldest first, topped up to `size` and then by `more`.

    The first is the one being read. The others are held only briefly, so that they soon
    return to the pool if they are never shown. Call it after `lock_for_labelling`.
    """
    member, held, outlook = _standing(db, project.id, user_id)
    refuse_set_aside(member)
    before = len(held)
    size = min(MOST_IN_HAND, max(size, before + more))
    while len(held) < size and (picked := pick(db, project, member, outlook)):
        assignment = _lease(db, project, user_id, picked, BRIEF_LEASE if held or more else LEASE)
        held.append(Held(assignment, picked.item))
    for place, (assignment, _) in enumerate(held):
        _renew(assignment, BRIEF_LEASE if place or more else LEASE)
    return Hand(held, len(held) - before)


def _standing(db: Session, project_id: int, user_id: int) -> tuple[Member, list[Held], Outlook]:
    """What a person holds and may come to, once the overdue leases of others have ended."""
    rows = db.execute(_STANDING, {"project": project_id, "user": user_id, "now": now()}).all()
    leases = [Held(row.Assignment, row.Item) for row in rows if row.Assignment]
    if overdue := [lease for lease in leases if lease.assignment.user_id != user_id]:
        for lease in overdue:
            release(db, lease.assignment)
        return _standing(db, project_id, user_id)
    held = [lease for lease in leases if lease.assignment.purpose != Purpose.ADJUDICATION]
    held.sort(key=lambda lease: (lease.assignment.leased_at, lease.assignment.id))
    member, _, _, has_practice, last_part_read = rows[0]
    return member, held, Outlook(has_practice, last_part_read)


def _renew(assignment: Assignment, length: timedelta) -> None:
    # Most calls come seconds apart, and need no write.
    if assignment.expires_at < now() + length * 0.8:
        assignment.expires_at = now() + length


def _lease(
    db: Session, project: Project, user_id: int, picked: Pick, length: timedelta
) -> Assignment:
    item = picked.item
    # Someone whose lease ran out gets that same assignment back, not a second one.
    if picked.lapsed:
        assignment = db.get_one(Assignment, picked.lapsed)
    else:
        assignment = Assignment(
            project_id=project.id, item_id=item.id, user_id=user_id, state=State.EXPIRED
        )
    assignment.purpose, assignment.suggestion = picked.purpose, picked.suggestion
    assignment.leased_at, assignment.expires_at = now(), now() + length
    if not item.claims and picked.purpose in READS:
        item.wanted = reads_wanted(project.settings, item)
    set_state(assignment, item, State.OPEN)
    db.add(assignment)
    db.flush()
    if item.wanted > 1:
        list_part_read(db, [item])
    return assignment


def why_idle(db: Session, project: Project, user_id: int) -> Idle:
    if any(job.kind == "import_file" for job in active_jobs(db, project.id)):
        return Idle.PREPARING
    # Not items that the person has had: a third read of one would betray a disagreement.
    if db.scalar(_HELD_BY_OTHERS, {"project": project.id, "user": user_id}):
        return Idle.HELD
    return Idle.PREPARING if awaits_batch(db, project) else Idle.FINISHED

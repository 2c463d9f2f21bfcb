"""Chooses the item that a person gets next. No query here grows with the pool."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, case, exists, func, select
from sqlalchemy.orm import Session, aliased

from tamis.kinds import Value
from tamis.labelling.models import Assignment, Gold, PartRead, Purpose, State
from tamis.pools import slices
from tamis.pools.models import FRESH, ZERO, Item
from tamis.projects.models import DRAW_RANGE, Member, Project
from tamis.rounds.models import QueueEntry
from tamis.rounds.service import awaits_batch, request_round

_VALIDATION_SHARE = 0.25
# Cards with no suggestion must not give the audit away.
_BLIND_SHARE = 0.2

_reply = aliased(Assignment)
_HAS_REPLY = exists().where(_reply.item_id == Assignment.item_id, _reply.answer_id.is_not(None))
SEEN = exists().where(
    Assignment.item_id == Item.id,
    Assignment.user_id == bindparam("user"),
    # Whoever was shown the answers, as a reviewer, can no longer read it blind.
    case(
        (Assignment.purpose == Purpose.ADJUDICATION, _HAS_REPLY),
        else_=Assignment.state != State.EXPIRED,
    ),
)
_unseen = select(Item).where(Item.project_id == bindparam("project"), ~SEEN).limit(1)
_copy = aliased(Item)
_copy_taken = exists().where(
    _copy.project_id == Item.project_id, _copy.draw == Item.draw, _copy.claims > ZERO
)

# Most projects have neither, and one question then stands in for two searches.
_PRACTICE_AND_LAST_PART_READ = select(
    exists().where(Gold.project_id == bindparam("project"), Gold.practice),
    select(func.max(PartRead.id))
    .where(PartRead.project_id == bindparam("project"))
    .scalar_subquery(),
)
_SECOND_READ = (
    select(Item, PartRead.id)
    .select_from(PartRead)
    .join(Item)
    .where(PartRead.project_id == bindparam("project"), PartRead.id > bindparam("passed"), ~SEEN)
    .order_by(PartRead.id)
    .limit(1)
)
_GOLD = (
    select(Item)
    .select_from(Gold)
    .join(Item)
    .where(Gold.project_id == bindparam("project"), Gold.practice == bindparam("practice"))
    .where(Item.label.is_not(None), ~SEEN)
    .order_by(Gold.item_id)
    .limit(1)
)
_FROM_DRAW = _unseen.where(
    FRESH, Item.draw >= bindparam("start"), Item.draw < bindparam("end")
).order_by(Item.draw)
_DISTINCT_FROM_DRAW = _FROM_DRAW.where(~_copy_taken)
# Worded unlike FRESH, so that the database walks the short queue and not the index of the pool.
_QUEUED = (
    select(Item, QueueEntry.suggestion)
    .select_from(QueueEntry)
    .join(Item)
    .where(QueueEntry.project_id == bindparam("project"), Item.claims < 1, Item.wanted >= 1, ~SEEN)
    .order_by(QueueEntry.rank)
    .limit(1)
)


class Pick(NamedTuple):
    item: Item
    purpose: Purpose
    suggestion: Value = None


def pick(db: Session, project: Project, member: Member) -> Pick | None:
    """Call it under the project's lock."""
    who = {"project": project.id, "user": member.user_id}
    has_practice, last_part_read = db.execute(_PRACTICE_AND_LAST_PART_READ, who).one()
    if has_practice and (item := db.scalar(_GOLD, who | {"practice": True})):
        return Pick(item, Purpose.PRACTICE)
    work = _second_read(db, member, last_part_read or 0)
    work = work or next(_picks(db, project, member.user_id), None)
    # A check only ever stands in for real work: one that came after the end would stand out.
    checks = work and random.random() < project.settings.gold_share
    if checks and (item := db.scalar(_GOLD, who | {"practice": False})):
        return Pick(item, Purpose.GOLD_CHECK)
    return work


def _second_read(db: Session, member: Member, last: int) -> Pick | None:
    """Goes on from where the person last stopped, so that no entry is passed over twice."""
    who = {"project": member.project_id, "user": member.user_id}
    if last <= member.part_reads_passed:
        return None
    found = db.execute(_SECOND_READ, who | {"passed": member.part_reads_passed}).first()
    member.part_reads_passed = found.id - 1 if found else last
    return Pick(found.Item, Purpose.SECOND_READ) if found else None


def _picks(db: Session, project: Project, user_id: int) -> Iterator[Pick]:
    """The sources of items, in order of preference."""
    who = {"project": project.id, "user": user_id}

    def first(statement: Select[Any], purpose: Purpose, **draws: int) -> Iterator[Pick]:
        for item in db.scalars(statement, who | draws).all():
            yield Pick(item, purpose)

    def audit() -> Iterator[Pick]:
        return first(_DISTINCT_FROM_DRAW, Purpose.AUDIT, start=0, end=project.audit_end)

    def validation() -> Iterator[Pick]:
        start = project.validation_start
        return first(_DISTINCT_FROM_DRAW, Purpose.VALIDATION, start=start, end=DRAW_RANGE)

    def at_random(start: int, end: int) -> Iterator[Pick]:
        if start < end:
            cut = random.randrange(start, end)
            yield from first(_FROM_DRAW, Purpose.TRAIN, start=cut, end=end)
            yield from first(_FROM_DRAW, Purpose.TRAIN, start=start, end=cut)

    settings = project.settings
    if project.audit_end and random.random() < settings.audit_share * project.audit_effort:
        yield from audit()
    if project.validation_start < DRAW_RANGE and random.random() < _VALIDATION_SHARE:
        yield from validation()
    for item, suggestion in db.execute(_QUEUED, who).all():
        shown = settings.suggestions and random.random() >= _BLIND_SHARE
        yield Pick(item, Purpose.TRAIN, suggestion if shown else None)
    if awaits_batch(db, project):
        return
    yield from at_random(project.audit_end, project.validation_start)
    yield from validation()
    if next(audit(), None):
        slices.release_audit(db, project)
        request_round(db, project, urgent=False)
    # What is left: the released reserve, and copies of held-out texts.
    yield from at_random(-DRAW_RANGE, DRAW_RANGE)

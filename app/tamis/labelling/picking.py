"""Chooses the item that a person gets next. No query here grows with the pool."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Select, bindparam, exists, select
from sqlalchemy.orm import Session, aliased

from tamis.kinds import Value
from tamis.labelling.models import Assignment, Purpose, State
from tamis.pools import slices
from tamis.pools.models import FRESH, PART_READ, ZERO, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.rounds.models import QueueEntry
from tamis.rounds.service import awaits_batch, request_round

_VALIDATION_SHARE = 0.25
# Cards with no suggestion must not give the audit away.
_BLIND_SHARE = 0.2

_seen = exists().where(
    Assignment.item_id == Item.id,
    Assignment.user_id == bindparam("user"),
    Assignment.state != State.EXPIRED,
)
_unseen = select(Item).where(Item.project_id == bindparam("project"), ~_seen).limit(1)
_copy = aliased(Item)
_copy_taken = exists().where(
    _copy.project_id == Item.project_id, _copy.draw == Item.draw, _copy.claims > ZERO
)

_SECOND_READ = _unseen.where(PART_READ).order_by(Item.id)
_FROM_DRAW = _unseen.where(
    FRESH, Item.draw >= bindparam("start"), Item.draw < bindparam("end")
).order_by(Item.draw)
_DISTINCT_FROM_DRAW = _FROM_DRAW.where(~_copy_taken)
# Worded unlike FRESH, so that the database walks the short queue and not the index of the pool.
_QUEUED = (
    select(Item, QueueEntry.suggestion)
    .select_from(QueueEntry)
    .join(Item)
    .where(QueueEntry.project_id == bindparam("project"), Item.claims < 1, Item.wanted >= 1, ~_seen)
    .order_by(QueueEntry.rank)
    .limit(1)
)


class Pick(NamedTuple):
    item: Item
    purpose: Purpose
    suggestion: Value = None


def pick(db: Session, project: Project, user_id: int) -> Pick | None:
    """Call it under the project's lock."""
    return next(_picks(db, project, user_id), None)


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
    yield from first(_SECOND_READ, Purpose.SECOND_READ)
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

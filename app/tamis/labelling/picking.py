"""Chooses the item that a person gets next. No query here grows with the pool."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, case, delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from tamis.database.schema import spelt
from tamis.kinds import Value
from tamis.labelling.models import Assignment, Gold, PartRead, Purpose, State
from tamis.pools import slices
from tamis.pools.models import FRESH, ZERO, Item
from tamis.projects.models import DRAW_RANGE, Member, Project
from tamis.rounds.models import QueueEntry
from tamis.rounds.service import awaits_batch, gather_round

_VALIDATION_SHARE = 0.25
# Cards with no suggestion must not give the audit away.
_BLIND_SHARE = 0.2
_TIDY_EVERY = 32

_ONE = spelt(1)


def _none(rows: Select[Any]) -> ColumnElement[bool]:
    """One look in an index. For NOT EXISTS, Postgres may choose to read all the rows there are."""
    return rows.limit(_ONE).scalar_subquery().is_(None)


_reply = aliased(Assignment)
_theirs = select(Assignment.id).where(
    Assignment.item_id == Item.id, Assignment.user_id == bindparam("user")
)
_DECIDES = Assignment.purpose == spelt(Purpose.ADJUDICATION)
_UNANSWERED = _none(
    select(_reply.id).where(_reply.item_id == Assignment.item_id, _reply.answer_id.is_not(None))
)
# Whoever was shown the answers, as a reviewer, can no longer read it blind.
UNSEEN = _none(
    _theirs.where(case((_DECIDES, ~_UNANSWERED), else_=Assignment.state != spelt(State.EXPIRED)))
)
_LAPSED = _theirs.where(~_DECIDES).limit(_ONE).scalar_subquery().label("lapsed")
_first_unseen = select(Item, _LAPSED).where(UNSEEN).limit(_ONE)
_copy = aliased(Item)
_NO_COPY_TAKEN = _none(
    select(_copy.id).where(
        _copy.project_id == Item.project_id, _copy.draw == Item.draw, _copy.claims > ZERO
    )
)

OUTLOOK = (
    exists().where(Gold.project_id == bindparam("project"), Gold.practice),
    select(func.coalesce(func.max(PartRead.id), ZERO))
    .where(PartRead.project_id == bindparam("project"))
    .scalar_subquery(),
)
"""The columns of an `Outlook`, to be asked for along with something else."""

_SECOND_READ = (
    _first_unseen.add_columns(PartRead.id)
    .join_from(PartRead, Item)
    .where(PartRead.project_id == bindparam("project"), PartRead.id > bindparam("passed"))
    .order_by(PartRead.id)
)
_GOLD = (
    _first_unseen.join_from(Gold, Item)
    .where(Gold.project_id == bindparam("project"), Gold.practice == bindparam("practice"))
    .where(Item.label.is_not(None))
    .order_by(Gold.item_id)
)
_FROM_DRAW = (
    _first_unseen.where(Item.project_id == bindparam("project"), FRESH)
    .where(Item.draw >= bindparam("start"), Item.draw < bindparam("end"))
    .order_by(Item.draw)
)
_DISTINCT_FROM_DRAW = _FROM_DRAW.where(_NO_COPY_TAKEN)
# Worded unlike FRESH, so that the database walks the short queue and not the index of the pool.
_QUEUED = (
    _first_unseen.add_columns(QueueEntry.suggestion, QueueEntry.rank)
    .join_from(QueueEntry, Item)
    .where(QueueEntry.project_id == bindparam("project"), Item.claims < _ONE, Item.wanted >= _ONE)
    .order_by(QueueEntry.rank)
)
_DROP_TAKEN = delete(QueueEntry).where(
    QueueEntry.project_id == bindparam("project"),
    QueueEntry.rank < bindparam("before"),
    select(Item.claims).where(Item.id == QueueEntry.item_id).scalar_subquery() > ZERO,
)


class Outlook(NamedTuple):
    """What spares most projects the searches for practice items and second reads."""

    has_practice: bool
    last_part_read: int


class Pick(NamedTuple):
    item: Item
    lapsed: int | None
    """The person's assignment for this item, if they had one and its lease ran out."""
    purpose: Purpose
    suggestion: Value = None


def pick(db: Session, project: Project, member: Member, outlook: Outlook) -> Pick | None:
    """Call it under the project's lock."""
    who = {"project": project.id, "user": member.user_id}
    if outlook.has_practice and (gold := db.execute(_GOLD, who | {"practice": True}).first()):
        return Pick(gold.Item, gold.lapsed, Purpose.PRACTICE)
    work = _second_read(db, member, outlook.last_part_read)
    work = work or next(_picks(db, project, member.user_id), None)
    # A check only ever stands in for real work: one that came after the end would stand out.
    checks = work and random.random() < project.settings.gold_share
    if checks and (gold := db.execute(_GOLD, who | {"practice": False}).first()):
        return Pick(gold.Item, gold.lapsed, Purpose.GOLD_CHECK)
    return work


def _second_read(db: Session, member: Member, last: int) -> Pick | None:
    """Goes on from where the person last stopped, so that no entry is passed over twice."""
    who = {"project": member.project_id, "user": member.user_id}
    if last <= member.part_reads_passed:
        return None
    found = db.execute(_SECOND_READ, who | {"passed": member.part_reads_passed}).first()
    member.part_reads_passed = found.id - 1 if found else last
    return Pick(found.Item, found.lapsed, Purpose.SECOND_READ) if found else None


def _picks(db: Session, project: Project, user_id: int) -> Iterator[Pick]:
    """The sources of items, in order of preference."""
    who = {"project": project.id, "user": user_id}

    def first(statement: Select[Item, int], purpose: Purpose, **draws: int) -> Iterator[Pick]:
        for item, lapsed in db.execute(statement, who | draws).all():
            yield Pick(item, lapsed, purpose)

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
    for item, lapsed, suggestion, rank in db.execute(_QUEUED, who).all():
        # Or each search would pass all that a team has taken. A lasting queue stays whole.
        if rank and not rank % _TIDY_EVERY and settings.pace == "continuous" and not settings.slow:
            db.connection().execute(_DROP_TAKEN, {"project": project.id, "before": rank})
        shown = settings.suggestions and random.random() >= _BLIND_SHARE
        yield Pick(item, lapsed, Purpose.TRAIN, suggestion if shown else None)
    if awaits_batch(db, project):
        return
    yield from at_random(project.audit_end, project.validation_start)
    yield from validation()
    if next(audit(), None):
        slices.release_audit(db, project)
        gather_round(db, project)
    # What is left: the released reserve, and copies of held-out texts.
    yield from at_random(-DRAW_RANGE, DRAW_RANGE)

"""Derives from an item's answers its label, the reads it still wants, and any call for review."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from tamis.errors import NotFound
from tamis.kinds import Value
from tamis.labelling.leases import set_state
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
from tamis.labelling.overlap import list_part_read, reads_wanted
from tamis.pools.models import Item, Source
from tamis.projects.models import Project
from tamis.projects.settings import Settings

_REPLIES = (
    select(
        Assignment.item_id,
        Assignment.id,
        Assignment.purpose,
        Assignment.state,
        Assignment.answer_id,
        Answer.value,
        Referral.concern,
    )
    .outerjoin(Answer, LATEST_ANSWER)
    .outerjoin(Referral, Referral.item_id == Assignment.item_id)
    .where(Assignment.item_id.in_(bindparam("items", expanding=True)))
    .order_by(Assignment.item_id, Assignment.id)
)


class _Reply(NamedTuple):
    """A row of `_REPLIES`."""

    item_id: int
    id: int
    purpose: str
    state: str
    answer_id: int | None
    value: Value
    concern: str | None = None


class _Verdict(NamedTuple):
    label: Value
    source: Source | None
    wanted: int
    concern: Concern | None = None


def items_of(db: Session, project: Project, item_ids: Iterable[int]) -> list[Item]:
    """These items as they are now, once each. Call it under the project's lock."""
    ids = list(dict.fromkeys(item_ids))
    # Asking for the project too would tempt the database to walk its whole pool.
    fresh = select(Item).where(Item.id.in_(ids)).execution_options(populate_existing=True)
    found = {item.id: item for item in db.scalars(fresh) if item.project_id == project.id}
    if missing := [id_ for id_ in ids if id_ not in found]:
        raise NotFound(f"This project has no item {missing[0]}.")
    return [found[id_] for id_ in ids]


def resolve_all(db: Session, project: Project, items: Sequence[Item]) -> None:
    """Call it under the project's lock, for up to a few thousand items."""
    db.flush()
    resolve_stored(db, project, items)


def resolve_stored(db: Session, project: Project, items: Sequence[Item]) -> None:
    """Where the session holds no changed assignment. Each item is then written only once."""
    rows = db.connection().execute(_REPLIES, {"items": [item.id for item in items]})
    _resolve(db, project, items, rows)


def resolve_first(
    db: Session, project: Project, assignment: Assignment, item: Item, answer: Answer
) -> None:
    """After the first reply to an item that nobody else has had, there is nothing to look up."""
    only = _Reply(
        item.id, assignment.id, assignment.purpose, assignment.state, answer.id, answer.value
    )
    _resolve(db, project, [item], [only])


def _resolve(db: Session, project: Project, items: Sequence[Item], rows: Iterable[Any]) -> None:
    replies: dict[int, list[Any]] = defaultdict(list)
    for reply in rows:
        replies[reply.item_id].append(reply)
    shared, referrals, overruled = [], [], []
    for item in items:
        own = replies[item.id]
        verdict = _verdict(project.settings, item, own)
        set_label(project, item, verdict.label, verdict.source)
        if max(item.wanted, verdict.wanted) > 1:
            shared.append(item)
        if verdict.wanted and not item.wanted and not item.claims:
            project.pool_version += 1  # Workers remember which items are not to be picked.
        if item.wanted and not verdict.wanted:
            overruled += [(r.id, item) for r in own if r.purpose in READS and r.state == State.OPEN]
        item.wanted = verdict.wanted
        if concern := Concern.FLAG if _is_flagged(project.settings, own) else verdict.concern:
            raised = max(r.answer_id or 0 for r in own if r.purpose != Purpose.ADJUDICATION)
            where = {"project_id": project.id, "item_id": item.id}
            referrals.append(where | {"concern": concern, "answer_id": raised})
    for assignment_id, item in overruled:
        set_state(db.get_one(Assignment, assignment_id), item, State.EXPIRED)
    if shared:
        list_part_read(db, shared)
    if referred := [id_ for id_, own in replies.items() if own and own[0].concern]:
        db.connection().execute(delete(Referral).where(Referral.item_id.in_(referred)))
    if referrals:
        db.connection().execute(insert(Referral), referrals)


def _verdict(settings: Settings, item: Item, replies: list[Any]) -> _Verdict:
    kind = settings.kind
    answered = [reply for reply in replies if reply.state == State.ANSWERED]
    if decisions := [reply for reply in answered if reply.purpose == Purpose.ADJUDICATION]:
        last = max(decisions, key=lambda reply: reply.answer_id)
        return _Verdict(kind.current(last.value), Source.ADJUDICATION, 0)
    wanted = reads_wanted(settings, item)
    values = [kind.current(reply.value) for reply in answered if reply.purpose in READS]
    if len(values) == 1:
        return _Verdict(values[0], Source.ANSWER, wanted)
    if values and (label := kind.settle(values, settings.adjacent_scores)) is not None:
        return _Verdict(label, _settled_by(values, label), wanted)
    if item.trusted is not None:
        return _Verdict(item.trusted, Source.IMPORTED, wanted)
    if not values:
        return _Verdict(None, None, wanted)
    if kind.takes_third_read:
        wanted = max(wanted, 3)
    concern = Concern.AWAITS_READ if len(values) < wanted else Concern.DISAGREEMENT
    return _Verdict(None, None, wanted, concern)


def _settled_by(values: list[Value], label: Value) -> Source:
    votes = values.count(label)
    if votes == len(values):
        return Source.AGREEMENT
    return Source.MAJORITY if 2 * votes > len(values) else Source.MEDIAN


def _is_flagged(settings: Settings, replies: list[Any]) -> bool:
    """Whether someone has asked for a reviewer since one last dealt with the item."""
    asked = heard = 0
    for reply in replies:
        answered = reply.state == State.ANSWERED
        if reply.purpose == Purpose.ADJUDICATION:
            if answered or reply.state == State.SKIPPED:
                heard = max(heard, reply.answer_id)
        elif reply.state == State.FLAGGED or (
            answered and reply.purpose in READS and settings.kind.needs_attention(reply.value)
        ):
            asked = max(asked, reply.answer_id)
    return asked > heard


def set_label(project: Project, item: Item, label: Value, source: Source | None) -> None:
    item.source = source
    if label == item.label:
        return
    count_label(project, item.given, item.label, -1)
    count_label(project, item.given, label, +1)
    project.label_version += 1
    item.label, item.labelled_at = label, project.label_version


def count_label(project: Project, given: Value, label: Value, step: int) -> None:
    """Adds one item's label to the project's running counts, or takes it away."""
    if label is not None:
        project.labelled += step
        if given is not None:
            project.reviewed += step
            project.corrected += step * (label != given)

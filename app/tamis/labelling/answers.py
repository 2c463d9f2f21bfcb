"""Stores what people say."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import Row, bindparam, func, select
from sqlalchemy.orm import Session, aliased

from tamis.database.schema import now, spelt
from tamis.errors import Forbidden, NotFound, TamisError
from tamis.kinds import Value
from tamis.labelling.leases import LEASE, lock_for_labelling, refuse_set_aside, set_state
from tamis.labelling.models import LATEST_ANSWER, READS, Action, Answer, Assignment, Purpose, State
from tamis.labelling.resolution import items_of, resolve_all, resolve_first
from tamis.pools.models import Item
from tamis.projects.models import Member, Project
from tamis.rounds.service import after_labels_changed

# A counter that moved with each answer would give the given label away.
CORRECTIONS_STEP = 25
# How far back the list of last answers looks, past replies of the other sort.
_HISTORY_DEPTH, _HISTORY_LENGTH = 100, 10
_RUSH_ANSWERS, _RUSH_TIME = 20, timedelta(seconds=2)

_STATE_AFTER = {
    Action.ANSWER: State.ANSWERED,
    Action.SKIP: State.SKIPPED,
    Action.FLAG: State.FLAGGED,
    Action.UNDO: State.OPEN,
}

_other = aliased(Assignment)
_TIMES_HANDED_OUT = select(func.count()).where(_other.item_id == Item.id).scalar_subquery()
# Read anew, since the member may have changed while the request waited for the project's lock.
_OWN = (
    select(Assignment, Item, Member, _TIMES_HANDED_OUT)
    .join(Item, Item.id == Assignment.item_id)
    .join(Member, Member.project_id == Assignment.project_id)
    .where(Assignment.id == bindparam("id"), Assignment.project_id == bindparam("project"))
    .where(Assignment.user_id == bindparam("user"), Member.user_id == Assignment.user_id)
    .execution_options(populate_existing=True)
)
_latest = (
    select(Assignment.id, Assignment.item_id, Assignment.purpose, Assignment.answer_id)
    .where(Assignment.project_id == bindparam("project"), Assignment.user_id == bindparam("user"))
    .where(Assignment.answer_id.is_not(None))
    .order_by(Assignment.answer_id.desc())
    .limit(spelt(_HISTORY_DEPTH))
    .subquery()
)
_RECENT = (
    select(_latest.c.id, _latest.c.purpose, Answer.action, Answer.value, Item.text)
    .join_from(_latest, Answer, Answer.id == _latest.c.answer_id)
    .join(Item, Item.id == _latest.c.item_id)
    .where(Answer.action != spelt(Action.UNDO))
    .where((_latest.c.purpose == spelt(Purpose.ADJUDICATION)) == bindparam("decisions"))
    .order_by(_latest.c.answer_id.desc())
    .limit(spelt(_HISTORY_LENGTH))
)


@dataclass(frozen=True)
class Reply:
    action: Action
    value: Any = None
    rule: int | None = None
    note: str | None = None
    revision: int | None = None


def own_assignment(db: Session, member: Member, assignment_id: int) -> tuple[Assignment, Item]:
    row = _own(db, member, assignment_id)
    return row.Assignment, row.Item


def _own(db: Session, member: Member, assignment_id: int) -> Row[Assignment, Item, Member, int]:
    whose = {"id": assignment_id, "project": member.project_id, "user": member.user_id}
    row = db.execute(_OWN, whose).first()
    # The right to decide ends with the role.
    if row and (member.reviews or row.Assignment.purpose != Purpose.ADJUDICATION):
        return row
    raise NotFound(f"You have no assignment {assignment_id}.")


def record(
    db: Session, project: Project, member: Member, assignment_id: int, reply: Reply
) -> Assignment:
    """Sending the same reply twice stores it once, and a stale revision is ignored.

    Call it after `lock_for_labelling`.
    """
    assignment, item, _, handed_out = _own(db, member, assignment_id)
    if (
        reply.revision is not None
        and assignment.answer_id
        and reply.revision <= assignment.revision
    ):
        return assignment
    answer = _checked(project, assignment, item, reply)
    if not _repeats(db, assignment, answer):
        is_first = handed_out == 1 and assignment.answer_id is None
        _store(db, project, member, [(assignment, item, answer)], is_first=is_first)
    if reply.revision is not None:
        assignment.revision = reply.revision
    return assignment


def label_directly(db: Session, member: Member, item_id: int, value: Value) -> Assignment:
    """A reviewer's word on an item. It outranks every read, and ends the item's handing out.

    To take it back, `record` an undo on the assignment.
    """
    return label_all_directly(db, member, [item_id], value)[0]


def label_all_directly(
    db: Session, member: Member, item_ids: Sequence[int], value: Value
) -> list[Assignment]:
    """The same value for up to a few thousand items, in far fewer queries than one by one."""
    project = lock_for_labelling(db, member.project_id)
    db.refresh(member)
    refuse_set_aside(member)
    items = items_of(db, project, item_ids)
    assignments = adjudications(db, member, items)
    reply, changes = Reply(Action.ANSWER, value), []
    for assignment, item in zip(assignments, items, strict=True):
        answer = _checked(project, assignment, item, reply)
        if not _repeats(db, assignment, answer):
            changes.append((assignment, item, answer))
    if changes:
        _store(db, project, member, changes)
    return assignments


def adjudications(db: Session, member: Member, items: Sequence[Item]) -> list[Assignment]:
    """A reviewer's one assignment for deciding each of these items."""
    if not member.reviews:
        raise Forbidden("Only this project’s reviewers and admins can do that.")
    mine = {"user_id": member.user_id, "purpose": Purpose.ADJUDICATION}
    earlier = select(Assignment).filter_by(**mine)
    earlier = earlier.where(Assignment.item_id.in_([item.id for item in items]))
    found = {assignment.item_id: assignment for assignment in db.scalars(earlier)}
    lapsed = {"state": State.EXPIRED, "leased_at": now(), "expires_at": now()}
    for item in items:
        if item.id not in found:
            found[item.id] = Assignment(
                project_id=item.project_id, item_id=item.id, **mine, **lapsed
            )
    db.add_all(found.values())
    db.flush()
    return [found[item.id] for item in items]


def _store(
    db: Session,
    project: Project,
    member: Member,
    changes: list[tuple[Assignment, Item, Answer]],
    *,
    is_first: bool = False,
) -> None:
    db.add_all(answer for _, _, answer in changes)
    db.flush()
    step = 0
    for assignment, item, answer in changes:
        assignment.answer_id = answer.id
        step -= assignment.state == State.ANSWERED
        set_state(assignment, item, _next_state(member, assignment, item, Action(answer.action)))
        step += assignment.state == State.ANSWERED
        assignment.expires_at = now() + LEASE
    if is_first:
        resolve_first(db, project, *changes[0])
    else:
        resolve_all(db, project, [item for _, item, _ in changes])
    _count(db, project, member, step)
    after_labels_changed(db, project)


def _checked(project: Project, assignment: Assignment, item: Item, reply: Reply) -> Answer:
    answer = Answer(assignment_id=assignment.id, action=reply.action, note=reply.note or None)
    if reply.action == Action.ANSWER:
        answer.value = project.settings.kind.parse(reply.value, item.text)
    elif reply.action == Action.SKIP and assignment.claims_item and assignment.purpose not in READS:
        # A reviewer who leaves an item as it is does not withdraw an earlier decision on it.
        answer.action, answer.value = Action.ANSWER, item.label
    elif reply.action == Action.FLAG and assignment.purpose == Purpose.ADJUDICATION:
        raise TamisError("You are reviewing this item. Decide it, or leave it as it is.")
    if reply.rule is not None:
        rules = project.settings.rules
        if not 1 <= reply.rule <= len(rules):
            raise TamisError(f"There is no rule {reply.rule}: this project has {len(rules)}.")
        answer.reason = f"{reply.rule}. {rules[reply.rule - 1]}"
    return answer


def _repeats(db: Session, assignment: Assignment, answer: Answer) -> bool:
    if assignment.answer_id is None:
        return answer.action == Action.UNDO
    if assignment.purpose == Purpose.ADJUDICATION:
        # Saying it again is news after a flag, or after another reviewer's word.
        newest = select(func.max(Assignment.answer_id)).filter_by(item_id=assignment.item_id)
        if db.scalar(newest) != assignment.answer_id:
            return False
    last = db.get_one(Answer, assignment.answer_id)
    fields = ("action", "value", "reason", "note")
    return all(getattr(last, field) == getattr(answer, field) for field in fields)


def _next_state(member: Member, assignment: Assignment, item: Item, action: Action) -> State:
    if member.set_aside and action in (Action.ANSWER, Action.UNDO):
        return State.SET_ASIDE if action == Action.ANSWER else State.EXPIRED
    # Someone else may have taken a skipped item. An answer is still welcome, but not a lease.
    gave_up_place = assignment.purpose in READS and not assignment.claims_item
    if action == Action.UNDO and gave_up_place and item.claims >= item.wanted:
        return State.EXPIRED
    return _STATE_AFTER[action]


def _count(db: Session, project: Project, member: Member, step: int) -> None:
    project.answers += step
    member.answers += step
    if project.given and member.answers >= member.corrections_counted_at + CORRECTIONS_STEP:
        member.corrections_counted_at = member.answers
        member.corrections = _corrections(db, project, member)


def _corrections(db: Session, project: Project, member: Member) -> int:
    changes = db.execute(
        select(Answer.value, Item.given, func.count())
        .select_from(Assignment)
        .join(Answer, LATEST_ANSWER)
        .join(Item)
        .where(Assignment.project_id == project.id, Assignment.user_id == member.user_id)
        .where(Answer.value != Item.given)
        .group_by(Answer.value, Item.given)
    )
    current = project.settings.kind.current
    return sum(count for value, given, count in changes if current(value) != given)


def recent(
    db: Session, member: Member, *, decisions: bool = False
) -> Sequence[Row[*tuple[Any, ...]]]:
    """A person's latest answers, skips and flags, or their `decisions` as a reviewer."""
    whose = {"project": member.project_id, "user": member.user_id, "decisions": decisions}
    return db.connection().execute(_RECENT, whose).all()


def answers_are_pouring_in(db: Session) -> bool:
    """In all projects together."""
    newest = select(Answer.created_at).order_by(Answer.id.desc())
    since = db.scalar(newest.offset(_RUSH_ANSWERS - 1).limit(1))
    return since is not None and since > now() - _RUSH_TIME

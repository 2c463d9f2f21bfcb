"""Stores what people say."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.database.schema import now
from tamis.errors import NotFound, TamisError
from tamis.labelling.leases import LEASE, lock_for_labelling, set_state
from tamis.labelling.models import LATEST_ANSWER, Action, Answer, Assignment, State
from tamis.labelling.resolution import resolve
from tamis.pools.models import Item
from tamis.projects.models import Member, Project
from tamis.rounds.service import after_labels_changed

# A counter that moved with each answer would give the given label away.
CORRECTIONS_STEP = 25

_STATE_AFTER = {
    Action.ANSWER: State.ANSWERED,
    Action.SKIP: State.SKIPPED,
    Action.FLAG: State.FLAGGED,
    Action.UNDO: State.OPEN,
}


@dataclass(frozen=True)
class Reply:
    action: Action
    value: Any = None
    rule: int | None = None
    note: str | None = None
    revision: int | None = None


def own_assignment(db: Session, member: Member, assignment_id: int) -> Assignment:
    assignment = db.get(Assignment, assignment_id)
    if assignment and (assignment.project_id, assignment.user_id) == (
        member.project_id,
        member.user_id,
    ):
        return assignment
    raise NotFound(f"You have no assignment {assignment_id}.")


def record(db: Session, member: Member, assignment_id: int, reply: Reply) -> Assignment:
    """Sending the same reply twice stores it once, and a stale revision is ignored."""
    project = lock_for_labelling(db, member.project_id)
    assignment = own_assignment(db, member, assignment_id)
    if reply.revision is not None:
        if assignment.answer_id and reply.revision <= assignment.revision:
            return assignment
        assignment.revision = reply.revision
    item = db.get_one(Item, assignment.item_id)
    answer = _checked(project, assignment, item, reply)
    if _repeats(db, assignment, answer):
        return assignment
    db.add(answer)
    db.flush()
    assignment.answer_id = answer.id
    was_answered = assignment.state == State.ANSWERED
    set_state(assignment, item, _next_state(assignment, item, reply.action))
    assignment.expires_at = now() + LEASE
    _count(db, project, member, (assignment.state == State.ANSWERED) - was_answered)
    resolve(db, project, item)
    after_labels_changed(db, project)
    return assignment


def _checked(project: Project, assignment: Assignment, item: Item, reply: Reply) -> Answer:
    answer = Answer(assignment_id=assignment.id, action=reply.action, note=reply.note or None)
    if reply.action == Action.ANSWER:
        answer.value = project.settings.kind.parse(reply.value, item.text)
    if reply.rule is not None:
        rules = project.settings.rules
        if not 1 <= reply.rule <= len(rules):
            raise TamisError(f"There is no rule {reply.rule}: this project has {len(rules)}.")
        answer.reason = f"{reply.rule}. {rules[reply.rule - 1]}"
    return answer


def _repeats(db: Session, assignment: Assignment, answer: Answer) -> bool:
    if assignment.answer_id is None:
        return answer.action == Action.UNDO
    last = db.get_one(Answer, assignment.answer_id)
    fields = ("action", "value", "reason", "note")
    return all(getattr(last, field) == getattr(answer, field) for field in fields)


def _next_state(assignment: Assignment, item: Item, action: Action) -> State:
    # Someone else may have taken a skipped item. An answer is still welcome, but not a lease.
    if action == Action.UNDO and item.claims - assignment.claims_item >= item.wanted:
        return State.EXPIRED
    return _STATE_AFTER[action]


def _count(db: Session, project: Project, member: Member, step: int) -> None:
    db.refresh(member)
    project.answers += step
    member.answers += step
    if project.given and member.answers >= member.corrections_counted_at + CORRECTIONS_STEP:
        member.corrections_counted_at = member.answers
        corrections = db.scalar(
            select(func.count())
            .select_from(Assignment)
            .join(Answer, LATEST_ANSWER)
            .join(Item)
            .where(Assignment.project_id == project.id, Assignment.user_id == member.user_id)
            .where(Answer.value != Item.given)
        )
        member.corrections = corrections or 0


def recent(db: Session, member: Member, count: int = 10) -> list[tuple[Assignment, Answer, Item]]:
    """A person's latest answers, skips and flags, newest first."""
    rows = db.execute(
        select(Assignment, Answer, Item)
        .join(Answer, LATEST_ANSWER)
        .join(Item, Item.id == Assignment.item_id)
        .where(Assignment.project_id == member.project_id, Assignment.user_id == member.user_id)
        .where(Assignment.answer_id.is_not(None), Answer.action != Action.UNDO)
        .order_by(Assignment.answer_id.desc())
        .limit(count)
    )
    return [(assignment, answer, item) for assignment, answer, item in rows]

"""Attaches answers that were given in another tool."""

from collections.abc import Sequence

from sqlalchemy import func, insert, select, update
from sqlalchemy.orm import Session

from tamis.accounts.models import IMPORTED, User
from tamis.database.schema import now
from tamis.kinds import Value
from tamis.labelling.models import LATEST_ANSWER, Action, Answer, Assignment, Purpose, State
from tamis.labelling.resolution import items_of, resolve_stored
from tamis.pools.models import Item
from tamis.projects.models import Member, Project

OutsideAnswer = tuple[int, str, Value]
"""An item's id, its annotator's name, and a parsed value or None for a skip."""

_MARK = " (imported)"
_AT_ONCE = 5000


def add_answers(db: Session, project: Project, answers: Sequence[OutsideAnswer]) -> None:
    """Call it under the project's lock. An annotator's last answer to an item is what counts.

    Adding the same answers again changes nothing. The caller asks for a round afterwards.
    """
    members = {name: _member(db, project, name) for name in dict.fromkeys(a[1] for a in answers)}
    latest = {(item_id, members[name]): value for item_id, name, value in answers}
    entries = list(latest.items())
    for start in range(0, len(entries), _AT_ONCE):
        _add(db, project, dict(entries[start : start + _AT_ONCE]))


def _member(db: Session, project: Project, name: str) -> Member:
    """Nobody can sign in as them, and they are never the person here who has the same name."""
    name = " ".join(name.split()).removesuffix(_MARK)[:200] or "unknown"
    key = f"{IMPORTED}{project.id} {name}"
    user = db.scalar(select(User).where(User.name_key == key))
    if user is None:
        db.add(user := User(name=name + _MARK, name_key=key, disabled=True))
        db.flush()
        db.add(Member(project_id=project.id, user_id=user.id))
        db.flush()
    return db.get_one(Member, (project.id, user.id))


def _add(db: Session, project: Project, values: dict[tuple[int, Member], Value]) -> None:
    items = {item.id: item for item in items_of(db, project, (item_id for item_id, _ in values))}
    of_items = Assignment.item_id.in_(list(items))
    stored = select(Assignment.item_id, Assignment.user_id, Assignment.id, Assignment.state)
    stored = stored.where(of_items)
    connection = db.connection()
    with_values = stored.add_columns(Answer.value).join(Answer, LATEST_ANSWER)
    earlier = {(row.item_id, row.user_id): row for row in connection.execute(with_values)}
    times = {"leased_at": now(), "expires_at": now()}
    new, changed = [], {}
    for (item_id, member), value in values.items():
        old = earlier.get(key := (item_id, member.user_id))
        if old and old.value == value:
            continue
        changed[key] = value
        state = State.SET_ASIDE if member.set_aside else State.ANSWERED
        state = State.SKIPPED if value is None else state
        step = (state == State.ANSWERED) - bool(old and old.state == State.ANSWERED)
        _count(project, member, items[item_id], step)
        if old:
            connection.execute(update(Assignment).filter_by(id=old.id).values(state=state))
        else:
            new.append({"item_id": item_id, "user_id": member.user_id, "state": state})
    if new:
        alike = insert(Assignment).values(project_id=project.id, purpose=Purpose.TRAIN, **times)
        connection.execute(alike, new)
    if changed:
        ids = {(row.item_id, row.user_id): row.id for row in connection.execute(stored)}
        _append(db, {ids[key]: value for key, value in changed.items()})
        resolve_stored(db, project, list(items.values()))


def _count(project: Project, member: Member, item: Item, step: int) -> None:
    item.claims += step
    member.answers += step
    project.answers += step


def _append(db: Session, values: dict[int, Value]) -> None:
    """Gives each of these assignments a new latest answer."""
    rows = [
        {"assignment_id": id_, "action": Action.SKIP if v is None else Action.ANSWER, "value": v}
        for id_, v in values.items()
    ]
    db.connection().execute(insert(Answer).values(created_at=now()), rows)
    newest = select(func.max(Answer.id)).where(Answer.assignment_id == Assignment.id)
    these = update(Assignment).where(Assignment.id.in_(list(values)))
    db.connection().execute(these.values(answer_id=newest.scalar_subquery()))

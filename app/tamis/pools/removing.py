"""Takes items out of a pool: those of a cancelled import, or one that is erased."""

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from tamis.accounts.models import IMPORTED, User
from tamis.labelling.models import Assignment, State
from tamis.labelling.resolution import count_label
from tamis.pools import held_out, search
from tamis.pools.models import Item
from tamis.projects.models import Member, Project

_REMOVED_AT_ONCE = 2000


def remove_unanswered(db: Session, project: Project, import_id: int) -> bool:
    """Undoes part of a cancelled import. Returns whether there is more to remove."""
    answered = exists().where(
        Assignment.item_id == Item.id,
        Assignment.answer_id.is_not(None),
        Assignment.user_id == User.id,
        func.substr(User.name_key, 1, len(IMPORTED)) != IMPORTED,
    )
    doomed = select(Item.id, Item.draw).filter_by(project_id=project.id, import_id=import_id)
    newest = doomed.where(~answered).order_by(Item.id.desc()).limit(_REMOVED_AT_ONCE)
    items = db.execute(newest).all()
    remove_items(db, project, [item.id for item in items])
    held_out.release(db, project, {item.draw for item in items})
    return len(items) == _REMOVED_AT_ONCE


def remove_items(db: Session, project: Project, ids: list[int]) -> None:
    """Deletes items with their assignments, and takes them out of the running counts."""
    answered = select(Assignment.user_id, func.count()).where(
        Assignment.item_id.in_(ids), Assignment.state == State.ANSWERED
    )
    for user_id, count in db.execute(answered.group_by(Assignment.user_id)).all():
        theirs = update(Member).filter_by(project_id=project.id, user_id=user_id)
        db.execute(theirs.values(answers=Member.answers - count))
        project.answers -= count
    search.remove(db, project.id, ids)
    gone = delete(Item).where(Item.id.in_(ids)).returning(Item.given, Item.label, Item.weak)
    for given, label, weak in db.execute(gone).all():
        count_label(project, given, label, -1)
        project.items -= 1
        project.given -= given is not None
        project.footnoted -= weak == 1
    project.pool_version += 1

"""Adding, reordering, renaming and merging labels in mid-project.

Answers keep the name that they were given with, and are read through `Settings.former_labels`.
All that is derived or imported is rewritten at once, so that nothing ever sees two names.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    case,
    distinct,
    func,
    or_,
    select,
    type_coerce,
    update,
)
from sqlalchemy.orm import Session

from tamis.database.schema import to_json
from tamis.errors import TamisError
from tamis.labelling.models import LATEST_ANSWER, READS, Answer, Assignment, State
from tamis.labelling.resolution import items_of, resolve_all
from tamis.names import name_key, quoted
from tamis.pools.models import EVER_LABELLED, Item
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.projects.service import change_settings, refuse_orphaning
from tamis.projects.settings import Settings
from tamis.rounds.models import QueueEntry
from tamis.rounds.service import request_round

_RESOLVED_AT_ONCE = 2000


def renamed(column: Any, names: Mapping[str, str], settings: Settings) -> ColumnElement[str]:
    """A column of values as stored, with each of `names` replaced by its new one."""
    stored: ColumnElement[str] = type_coerce(column, Text)
    pairs = {to_json(old): to_json(new) for old, new in names.items()}
    if settings.task.kind != "spans":
        return case(pairs, value=stored, else_=stored) if pairs else stored
    for old, new in pairs.items():
        stored = func.replace(stored, f",{old}]", f",{new}]")
    return stored


def _lock(db: Session, project_id: int) -> Project:
    project = lock(db, project_id)
    if project.settings.task.kind == "score":
        raise TamisError("This project has a scale, not labels. Change it under Rubric.")
    return project


def add(db: Session, project_id: int, name: str) -> Project:
    project = _lock(db, project_id)
    return change_settings(db, project_id, {"labels": [*project.settings.labels, name]})


def reorder(db: Session, project_id: int, names: Sequence[str]) -> Project:
    project = _lock(db, project_id)
    if sorted(names) != sorted(project.settings.labels):
        raise TamisError(f"Name each label once: {', '.join(project.settings.labels)}.")
    return change_settings(db, project_id, {"labels": names})


def move(db: Session, project_id: int, name: str, step: int) -> Project:
    settings = _lock(db, project_id).settings
    names = list(settings.labels)
    place = names.index(settings.kind.label_name(name))
    names.insert(max(0, place + step), names.pop(place))
    return reorder(db, project_id, names)


def rename(db: Session, project_id: int, old: str, new: str) -> Project:
    project = _lock(db, project_id)
    settings = project.settings
    old, new = settings.kind.label_name(old), new.strip()
    if name_key(new) in {name_key(name) for name in settings.labels if name != old}:
        raise TamisError(f"There is already a label {quoted(new)}. Merge the two instead.")
    if new != old:
        _replace(db, project, old, new, [new if name == old else name for name in settings.labels])
    return project


def merge(db: Session, project_id: int, old: str, into: str) -> Project:
    project = _lock(db, project_id)
    settings = project.settings
    old, into = settings.kind.label_name(old), settings.kind.label_name(into)
    if old == into:
        raise TamisError("Choose two different labels to merge.")
    disputes = _disputes(db, project)
    _replace(db, project, old, into, [name for name in settings.labels if name != old])
    corrected = select(func.count()).where(Item.project_id == project.id, EVER_LABELLED)
    project.corrected = db.scalar(corrected.where(Item.label != Item.given)) or 0
    # People who chose between the two now agree.
    closer = [item_id for item_id, _ in disputes - _disputes(db, project)]
    for start in range(0, len(closer), _RESOLVED_AT_ONCE):
        resolve_all(db, project, items_of(db, project, closer[start : start + _RESOLVED_AT_ONCE]))
    return project


def disputed(settings: Settings) -> Select[int, int]:
    """Each item whose readers differ, with how many different answers they gave."""
    different = func.count(distinct(renamed(Answer.value, settings.former_labels, settings)))
    return (
        select(Assignment.item_id, different)
        .join(Answer, LATEST_ANSWER)
        .where(Assignment.state == State.ANSWERED, Assignment.purpose.in_(READS))
        .group_by(Assignment.item_id)
        .having(different > 1)
    )


def _disputes(db: Session, project: Project) -> set[tuple[int, int]]:
    rows = db.execute(disputed(project.settings).where(Assignment.project_id == project.id))
    return {(item_id, different) for item_id, different in rows}


def _replace(db: Session, project: Project, old: str, new: str, labels: list[str]) -> None:
    before = project.settings
    former = {name: new if now == old else now for name, now in before.former_labels.items()}
    former = {name: now for name, now in (former | {old: new}).items() if name != now}
    after = before.changed({"labels": labels, "former_labels": former if project.items else {}})
    if after.missing and not before.missing:
        raise TamisError(f"That would leave too few labels. {after.missing}")
    if project.items:
        refuse_orphaning(before, after)
    project.settings = after
    for model, columns in (
        (Item, (Item.label, Item.given, Item.trusted)),
        (QueueEntry, (QueueEntry.suggestion,)),
        (Assignment, (Assignment.suggestion,)),
    ):
        values = {column: renamed(column, {old: new}, after) for column in columns}
        changes = or_(*(type_coerce(column, Text) != value for column, value in values.items()))
        rewrite = update(model).where(model.project_id == project.id, changes).values(values)
        db.execute(rewrite, execution_options={"synchronize_session": False})
    project.pool_version += 1
    project.label_version += 1
    if project.items:
        request_round(db, project)

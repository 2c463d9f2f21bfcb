"""Derives an item's label from its answers."""

from collections import Counter

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from tamis.database.schema import to_json
from tamis.kinds import Value
from tamis.labelling.models import LATEST_ANSWER, READS, Answer, Assignment, State
from tamis.pools.models import Item, Source
from tamis.projects.models import Project

_VALUES = (
    select(Answer.value)
    .join(Assignment, LATEST_ANSWER)
    .where(
        Assignment.item_id == bindparam("item"),
        Assignment.state == State.ANSWERED,
        Assignment.purpose.in_(READS),
    )
    .order_by(Answer.id)
)


def resolve(db: Session, project: Project, item: Item) -> None:
    """Call it under the project's lock."""
    kind = project.settings.kind
    values = [kind.parse(value, item.text) for value in db.scalars(_VALUES, {"item": item.id})]
    if not values:
        set_label(project, item, item.trusted, None if item.trusted is None else Source.IMPORTED)
        return
    votes = Counter(map(to_json, values))
    commonest = max(values, key=lambda value: votes[to_json(value)])
    set_label(project, item, commonest, Source.ANSWER if len(values) == 1 else Source.AGREEMENT)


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

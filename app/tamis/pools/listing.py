"""Finds items, a page at a time. A request looks through a bounded stretch of the pool."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, Text, bindparam, func, select, type_coerce
from sqlalchemy.orm import Session

from tamis.database.schema import to_json
from tamis.labelling.models import Assignment, State
from tamis.pools import search, slices
from tamis.pools.models import Item
from tamis.pools.words import search_terms
from tamis.projects.labels import disputed
from tamis.projects.models import Project
from tamis.rounds.suggestions import Suggestions

PAGE_SIZE = 50

_STRETCH = 50_000
_DOUBT_STRETCH = 4000
_UNSURE_BELOW = 0.6

_SHOWN_LABEL: ColumnElement[str] = func.coalesce(
    type_coerce(Item.label, Text), type_coerce(Item.given, Text)
)


class Filters(BaseModel):
    q: Annotated[str, Field(max_length=500)] = ""
    """Words that the text must have, or an item's id."""
    label: str = ""
    """Its label, or else its given label. For spans, a type; for traits, any trait's score."""
    person: Annotated[int, Field(ge=0, lt=2**63)] = 0
    show: Literal["", "unlabelled", "labelled", "disagreement", "corrected", "doubt"] = ""
    after: Annotated[int, Field(ge=0, lt=2**62)] = 0


@dataclass(frozen=True)
class Page:
    items: list[Item]
    next: int | None
    """Where to go on from. A page may be short, or empty, and still have more after it."""


def find(db: Session, project: Project, filters: Filters, model: Suggestions | None) -> Page:
    named = _named(db, project, filters)
    if filters.q.strip() and not search_terms(filters.q):
        return Page(named, None)
    doubts = filters.show == "doubt"
    if doubts and model is None:
        return Page([], None)
    after, mine = filters.after, Item.project_id == project.id
    first = db.scalar(select(func.min(Item.id)).where(mine, Item.id > after))
    if first is None:
        return Page([], None)
    end: int | None = first + (_DOUBT_STRETCH if doubts else _STRETCH)
    within = Item.id.between(first, end)
    if filters.q.strip():
        ids = search.first_matches(db, project.id, filters.q, first, _search_size(filters))
        end = ids[-1] if len(ids) == _search_size(filters) else None
        within = Item.id.in_(ids)
    wanted = select(Item.id).where(mine, within, *_conditions(db, project, filters, first, end))
    wanted = wanted.order_by(Item.id)
    if doubts and model:
        found = _doubted(db, wanted, model)[: PAGE_SIZE + 1]
    else:
        found = list(db.scalars(wanted.limit(PAGE_SIZE + 1)))
    if len(found) > PAGE_SIZE:
        end = found[PAGE_SIZE - 1]
    items = db.scalars(select(Item).where(Item.id.in_(found[:PAGE_SIZE])).order_by(Item.id))
    more = end is not None and end < search.last_item_id(db, project.id)
    return Page(list(dict.fromkeys([*named, *items])), end if more else None)


def _named(db: Session, project: Project, filters: Filters) -> list[Item]:
    """An item whose id was typed leads the first page."""
    if filters.after or not filters.q:
        return []
    named = select(Item).where(Item.project_id == project.id, Item.external_id == filters.q.strip())
    item = db.scalar(named)
    if item is None or filters.show == "doubt":
        return []
    return list(db.scalars(named.where(*_conditions(db, project, filters, item.id, item.id))))


def _search_size(filters: Filters) -> int:
    return 2000 if filters.label or filters.person or filters.show else PAGE_SIZE + 1


def _conditions(
    db: Session, project: Project, filters: Filters, first: int, end: int | None
) -> Iterator[ColumnElement[bool]]:
    nearby = Assignment.item_id.between(first, end or 2**62)
    if filters.label:
        yield _has_label(project, filters.label)
    if filters.person:
        theirs = (Assignment.user_id == filters.person) & (Assignment.state == State.ANSWERED)
        yield Item.id.in_(select(Assignment.item_id).where(nearby, theirs))
    match filters.show:
        case "unlabelled":
            yield Item.label.is_(None)
        case "labelled":
            yield Item.label.is_not(None)
        case "corrected":
            yield Item.label != Item.given
        case "doubt":
            # Correcting held-out labels only where the model objects would flatter its figure.
            yield Item.label.is_(None) | slices.in_training(project)
        case "disagreement":
            # As a subquery, Postgres repeats it for each item of a project that it thinks empty.
            ids = db.scalars(disputed(project.settings).where(nearby)).all()
            yield Item.id.in_(bindparam("disputed", ids, expanding=True, literal_execute=True))


def _has_label(project: Project, name: str) -> ColumnElement[bool]:
    task, kind = project.settings.task, project.settings.kind
    if task.kind == "spans":
        return _SHOWN_LABEL.contains(f",{to_json(kind.label_name(name))}]", autoescape=True)
    if task.kind == "class" or len(task.traits) == 1 or not name.lstrip("-").isdigit():
        return _SHOWN_LABEL.in_([to_json(kind.parse(name, ""))])
    return _SHOWN_LABEL.contains(f'":{name},') | _SHOWN_LABEL.endswith(f'":{name}}}')


def _doubted(db: Session, wanted: Select[Any], model: Suggestions) -> list[int]:
    """The model would give another label or, where there is none, is unsure of its own."""
    rows = db.execute(wanted.add_columns(Item.label, Item.given)).all()
    places = model.places(np.array([row[0] for row in rows], np.int64))
    doubted = []
    for (id_, label, given), place, value in zip(
        rows, places, model.values_at(places), strict=True
    ):
        label = given if label is None else label
        if place >= 0 and (
            model.confidence[place] < _UNSURE_BELOW if label is None else value != label
        ):
            doubted.append(id_)
    return doubted

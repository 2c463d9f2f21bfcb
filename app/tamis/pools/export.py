"""Streams a project's items with their labels."""

from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import select

from tamis.database.engine import reading
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis.rounds.suggestions import Suggestions

COLUMNS = ("id", "text", "label", "source", "given", "suggestion")

_BATCH_ROWS = 2000
_STORED = select(
    Item.id,
    Item.external_id,
    Item.text,
    Item.label,
    Item.source,
    Item.given,
    Item.context,
    Item.extra,
)


def original_columns(project: Project, own: Iterable[str]) -> dict[str, str]:
    """Each imported column's name in an export, prefixed where it would clash."""
    own = set(own)
    taken = own | project.columns.keys()
    names = {}
    for column, role in project.columns.items():
        if column == role and column in own:
            continue
        name = column
        if column in own:
            while name in taken:
                name = f"original_{name}"
        taken.add(name)
        names[column] = name
    return names


def _cell_reader(column: str, role: str) -> Callable[[Any], Any]:
    """Columns with a role are stored once, as that role."""
    if role in ("id", "text"):
        return itemgetter(1 if role == "id" else 2)
    if role:
        return lambda row: row[6] and row[6].get(role)
    return lambda row: row[7] and row[7].get(column)


def label_table(project: Project) -> tuple[list[str], Iterator[list[tuple[Any, ...]]]]:
    originals = original_columns(project, COLUMNS)
    readers = [_cell_reader(column, project.columns[column]) for column in originals]
    return [*COLUMNS, *originals.values()], _label_batches(project, readers)


def _label_batches(
    project: Project, readers: list[Callable[[Any], Any]]
) -> Iterator[list[tuple[Any, ...]]]:
    with reading() as db:
        suggestions = Suggestions.serving(db, project)
    for rows in item_batches(project):
        ids, external_ids, texts, labels, sources, given, _, _ = zip(*rows, strict=True)
        suggested = [None] * len(rows)
        if suggestions:
            suggested = suggestions.values_at(suggestions.places(np.array(ids)))
        yield list(
            zip(
                external_ids,
                texts,
                [old if new is None else new for new, old in zip(labels, given, strict=True)],
                [
                    s or (None if old is None else "given")
                    for s, old in zip(sources, given, strict=True)
                ],
                given,
                suggested,
                *(map(read, rows) for read in readers),
                strict=True,
            )
        )


def item_batches(project: Project) -> Iterator[list[Any]]:
    """A short transaction for each batch, so that a slow download holds nothing up."""
    after = 0
    while True:
        batch = _STORED.where(Item.project_id == project.id, Item.id > after).order_by(Item.id)
        with reading() as db:
            rows = list(db.connection().execute(batch.limit(_BATCH_ROWS)))
        if not rows:
            return
        yield rows
        after = rows[-1][0]

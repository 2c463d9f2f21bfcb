"""Walks a model's ranking of the pool, reading only as many items as are asked for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

import numpy as np
from fastapi import Query
from sqlalchemy import ColumnElement, select

from tamis.database.engine import reading
from tamis.errors import NotFound
from tamis.learning.task import Array
from tamis.pools.models import Item
from tamis.projects.models import Project

Entry = TypeVar("Entry")
PageNumber = Annotated[int, Query(ge=1, le=100_000)]

_AT_ONCE = 1000
_HEAD = 10_000


def require_preset(project: Project, preset: str) -> None:
    if project.settings.preset != preset:
        raise NotFound(f"Only projects with the “{preset}” preset have this page.")


def _highest_first(scores: Array, least: float) -> Iterator[Array]:
    """Most visits read only the head, so the rest is sorted when someone gets there."""
    listed = scores[scores >= least]
    cut = np.partition(listed, -_HEAD)[-_HEAD] if len(listed) > _HEAD else least
    for part in (scores >= cut, (scores >= least) & (scores < cut)):
        places = np.flatnonzero(part)
        places = places[np.argsort(-scores[places], kind="stable")]
        for start in range(0, len(places), _AT_ONCE):
            yield places[start : start + _AT_ONCE]


def unlabelled(
    ids: Array, scores: Array, least: float, where: ColumnElement[bool]
) -> Iterator[int]:
    """The ids, highest score first, of the items that meet `where` and still have no label."""
    for places in _highest_first(scores, least):
        ranked = ids[places].tolist()
        with reading() as db:
            open_ = select(Item.id).where(Item.id.in_(ranked), Item.source.is_(None), where)
            kept = set(db.connection().scalars(open_))
        yield from filter(kept.__contains__, ranked)


def items_in_order(ids: Sequence[int], *columns: Any) -> list[Any]:
    """Leaves out any that were erased a moment ago."""
    with reading() as db:
        rows = db.connection().execute(select(Item.id, *columns).where(Item.id.in_(ids)))
        found = {row.id: row for row in rows}
    return [found[id_] for id_ in ids if id_ in found]


def page_of(entries: Iterable[Entry], number: int, size: int) -> tuple[list[Entry], bool]:
    """One page, counted from 1, and whether another follows."""
    found = list(islice(entries, (number - 1) * size, number * size + 1))
    return found[:size], len(found) > size

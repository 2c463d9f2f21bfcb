"""A project's items and labels as the learning code takes them, kept from one job to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Integer, Text, cast, func, select
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.kinds import Kind
from tamis.learning.features.pool import Pool
from tamis.learning.features.store import FeatureStore
from tamis.learning.task import Array, Labels, Passage, Task
from tamis.pools.models import EVER_LABELLED, Item
from tamis.projects.models import Project

_PROJECTS_KEPT = 3
_IDS_PER_QUERY = 5000


@lru_cache(maxsize=_PROJECTS_KEPT)
def _store(root: Path, task: Task, revision: str) -> FeatureStore:
    return FeatureStore(root, task, revision or None)


def feature_store(project: Project, revision: str) -> FeatureStore:
    return _store(project.folder / "features", project.settings.task, revision)


def fetch_passages(ids: Array) -> list[Passage]:
    """An item that was erased a moment ago reads as empty."""
    found = {}
    with reading() as db:
        for start in range(0, len(ids), _IDS_PER_QUERY):
            chunk = Item.id.in_(ids[start : start + _IDS_PER_QUERY].tolist())
            for id_, text, context in db.execute(
                select(Item.id, Item.text, Item.context).where(chunk)
            ):
                found[id_] = Passage(text, context or {})
    return [found.get(id_, Passage("")) for id_ in ids.tolist()]


@dataclass(frozen=True)
class Known:
    """Values for some items, with each item's draw."""

    ids: Array
    draws: Array
    values: Array

    def within(self, pool: Pool, start: int, end: int) -> Labels:
        """Those in a range of draws that have features."""
        rows = pool.rows_of(self.ids)
        return Labels(rows, self.values).take(
            (rows >= 0) & (self.draws >= start) & (self.draws < end)
        )


@dataclass(frozen=True)
class Imported:
    """What changes only with an import."""

    ids: Array
    """Ascending."""
    draws: Array
    wanted: Array
    given: Known
    weak: Known


def imported(project: Project) -> Imported:
    return _imported(project.id, project.salt, project.pool_version, project.settings.kind)


@lru_cache(maxsize=_PROJECTS_KEPT)
def _imported(project_id: int, _salt: str, _version: int, kind: Kind) -> Imported:
    numbers = Item.wanted, func.coalesce(Item.weak, -1)
    with reading() as db:
        items = _read(db, kind, Item.given, numbers, Item.project_id == project_id)
    (wanted, weak), has_weak = items.numbers, items.numbers[1] >= 0
    signal = Known(items.ids[has_weak], items.draws[has_weak], weak[has_weak])
    return Imported(items.ids, items.draws, wanted > 0, items.known, signal)


@dataclass(frozen=True)
class Labelled:
    version: int
    """The latest `labelled_at` among them."""
    ids: Array
    """Every item that has a label."""
    known: Known
    """The labels that can train, oldest first."""


@lru_cache(maxsize=_PROJECTS_KEPT)
def _last_read(_project_id: int, _salt: str, _version: int, kind: Kind) -> list[Labelled]:
    nothing = np.empty(0, np.int64)
    return [Labelled(-1, nothing, Known(nothing, nothing, kind.to_array([])))]


def labelled(db: Session, project: Project) -> Labelled:
    """Reads only what has changed: reading all would take a core from the answers in each round."""
    kind = project.settings.kind
    kept = _last_read(project.id, project.salt, project.pool_version, kind)
    [old] = kept
    where = (Item.project_id == project.id) & EVER_LABELLED & (Item.labelled_at > old.version)
    numbers = Item.labelled_at, cast(Item.label.is_not(None), Integer)
    changed = _read(db, kind, Item.label, numbers, where)
    versions, has_label = changed.numbers
    stands = ~np.isin(old.known.ids, changed.ids)
    order = np.argsort(versions[changed.has_value], kind="stable")
    pairs = zip(vars(old.known).values(), vars(changed.known).values(), strict=True)
    kept[0] = Labelled(
        int(versions.max(initial=old.version)),
        np.append(old.ids[~np.isin(old.ids, changed.ids)], changed.ids[has_label > 0]),
        Known(*(np.concatenate([before[stands], new[order]]) for before, new in pairs)),
    )
    return kept[0]


class _Items(NamedTuple):
    ids: Array
    """Ascending."""
    draws: Array
    numbers: Array
    """A row for each column that was asked for."""
    has_value: Array
    known: Known


def _read(
    db: Session, kind: Kind, value: Any, numbers: Sequence[Any], where: ColumnElement[bool]
) -> _Items:
    """One string for each value is read several times as fast as one row for each item."""
    columns: list[Any] = [cast(column, Text) for column in (Item.id, Item.draw, *numbers)]
    line = reduce(lambda left, right: left.concat(" ").concat(right), columns)
    grouped = select(value, func.aggregate_strings(line, " "), func.count()).where(where)
    groups = db.connection().execute(grouped.group_by(value)).all()
    values, lines, sizes = zip(*groups, strict=True) if groups else ((), (), ())
    table = np.fromstring(" ".join(lines), np.int64, sep=" ").reshape(-1, len(columns))
    order = np.argsort(table[:, 0], kind="stable")
    table, group_of = table[order].T.copy(), np.repeat(np.arange(len(groups)), sizes)[order]

    trains = np.array([v is not None and kind.trains(v) for v in values], bool)
    has_value = trains[group_of]
    places = (trains.cumsum() - 1)[group_of[has_value]]
    ids, draws = table[:2]
    known = Known(
        ids[has_value], draws[has_value], kind.to_array([*compress(values, trains)])[places]
    )
    return _Items(ids, draws, table[2:], has_value, known)

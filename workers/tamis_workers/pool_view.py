"""A project's items and labels as the learning code takes them, kept from one job to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.kinds import Kind, Value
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

    @classmethod
    def of(cls, kind: Kind, rows: Sequence[tuple[int, int, Value]]) -> Self:
        rows = [row for row in rows if row[2] is not None and kind.trains(row[2])]
        ids, draws, values = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(np.array(ids, np.int64), np.array(draws, np.int64), kind.to_array(values))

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
    # One string for each given label is read ten times as fast as one row for each item.
    numbers = (Item.id, Item.draw, Item.wanted, func.coalesce(Item.weak, -1))
    line = reduce(lambda left, right: left + " " + right, (cast(n, Text) for n in numbers))
    facts = select(Item.given, func.aggregate_strings(line, " "), func.count())
    facts = facts.where(Item.project_id == project_id).group_by(Item.given)
    with reading() as db:
        groups = db.connection().execute(facts).all()
    table = np.fromstring(" ".join(g[1] for g in groups), np.int64, sep=" ").reshape(-1, 4)
    order = np.argsort(table[:, 0], kind="stable")
    ids, draws, wanted, weak = table[order].T.copy()

    trains = np.array([g.given is not None and kind.trains(g.given) for g in groups], bool)
    values = kind.to_array([g.given for g in compress(groups, trains)])
    group_of = np.repeat(np.arange(len(groups)), [g[2] for g in groups])[order]
    has_given, has_weak = trains[group_of], weak >= 0
    given = values[(trains.cumsum() - 1)[group_of[has_given]]]
    return Imported(
        ids,
        draws,
        wanted > 0,
        Known(ids[has_given], draws[has_given], given),
        Known(ids[has_weak], draws[has_weak], weak[has_weak]),
    )


def labelled(db: Session, project: Project) -> Known:
    """Every label that can train, oldest first."""
    labels = select(Item.id, Item.draw, Item.label).where(
        Item.project_id == project.id, EVER_LABELLED
    )
    rows = db.connection().execute(labels.order_by(Item.labelled_at, Item.id))
    return Known.of(project.settings.kind, rows.all())

"""A project's features on disk: shards that are only ever added."""

from functools import partial
from pathlib import Path

import numpy as np

from tamis.errors import LostFeatures
from tamis.learning.features.extract import FEATURE_VERSION, Features, extract
from tamis.learning.features.pool import Fetch, Part, Pool
from tamis.learning.features.shard import LAYOUT, SUFFIX, Shard, write_shard
from tamis.learning.task import Array, Task
from tamis.learning.threads import in_threads

LARGEST_SHARD = 4096


class FeatureStore:
    """Several processes may append at once. Keep one object to read each shard only once."""

    def __init__(self, root: Path, task: Task, encoder_revision: str | None) -> None:
        self.folder = root / f"v{FEATURE_VERSION}.{LAYOUT}-{encoder_revision or 'no-encoder'}"
        self._task = task
        self._shards: dict[str, Shard] = {}
        self._pool: Pool | None = None

    def append(self, features: Features) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        rows = np.arange(len(features.ids))
        for start in rows[::LARGEST_SHARD]:
            write_shard(self.folder, features.take(rows[start : start + LARGEST_SHARD]))

    def ids(self) -> Array:
        """The ids that have features, sorted."""
        self._refresh(check=False)
        ids = np.sort(_all_ids(list(self._shards.values())))
        return ids[np.diff(ids, prepend=ids[:1] - 1) > 0]

    def pool(self, fetch: Fetch) -> Pool:
        """All features so far. While no shard comes or goes, it is the same `Pool`."""
        self._refresh(check=True)
        if self._pool is None:
            parts = _distinct_parts([self._shards[name] for name in sorted(self._shards)])
            self._pool = Pool(parts or extract([], [], self._task, None), fetch)
        self._pool.fetch = fetch
        return self._pool

    def _refresh(self, *, check: bool) -> None:
        paths = list(self.folder.glob(f"*{SUFFIX}"))
        opened = in_threads(partial(self._open, check=check), paths, per_core=3)
        shards = {shard.path.name: shard for shard in opened if shard}
        if shards != self._shards:
            self._shards, self._pool = shards, None

    def _open(self, path: Path, *, check: bool) -> Shard | None:
        try:
            shard = self._shards.get(path.name) or Shard(path)
            if check:
                shard.open()
        except LostFeatures:
            return None
        return shard


def _all_ids(shards: list[Shard]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *(shard.ids for shard in shards)])


def _distinct_parts(shards: list[Shard]) -> list[Part]:
    """An id that was encoded twice counts in the first shard that holds it."""
    ids = _all_ids(shards)
    is_first = np.zeros(len(ids), bool)
    is_first[np.unique(ids, return_index=True)[1]] = True
    ends = np.cumsum([len(shard.ids) for shard in shards], dtype=np.int64)
    return [
        _part(shard, kept)
        for shard, kept in zip(shards, np.split(is_first, ends)[:-1], strict=True)
        if kept.any()
    ]


def _part(shard: Shard, kept: Array) -> Part:
    if kept.all():
        return Part(shard.ids, shard.open)
    return Part(shard.ids[kept], lambda: shard.open().view(np.flatnonzero(kept)))

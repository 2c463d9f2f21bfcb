"""The items of one round, as learners and strategies see them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from tamis.learning.features.encoder import Encoder
from tamis.learning.features.extract import Features, Words, extract
from tamis.learning.features.halves import widened
from tamis.learning.features.ngrams import sublinear
from tamis.learning.features.stacked import Stacked, by_piece
from tamis.learning.task import Array, Passage, Rows, Task
from tamis.learning.threads import in_threads

__all__ = ["Features", "Fetch", "Part", "Pool", "Words", "joined"]

Fetch = Callable[[Array], Sequence[Passage]]
"""Gives the passages of item ids, in the order asked."""

Derived = TypeVar("Derived")

_SAMPLE_SIZE = 20_000
_PROJECTED_WIDTH = 256
_ROWS_IN_CACHE, _ROWS_A_TURN = 512, 4096


class Part(NamedTuple):
    """A run of a pool's rows. What `open` returns is dropped after use, to bound memory."""

    ids: Array
    open: Callable[[], Features]

    @classmethod
    def of(cls, features: Features) -> Self:
        return cls(features.ids, lambda: features)


class Pool:
    def __init__(self, features: Features | Sequence[Part], fetch: Fetch) -> None:
        if isinstance(features, Features):
            features = [Part.of(features)]
        self._parts = features
        self._starts = np.cumsum([0, *(len(part.ids) for part in features)])
        self._derived: dict[Hashable, Any] = {}
        self.ids = np.concatenate([part.ids for part in features])
        self.fetch = fetch

    @classmethod
    def from_passages(
        cls, passages: Sequence[Passage], task: Task, encoder: Encoder | None = None
    ) -> Self:
        """A pool held in memory, with the ids 1 to n."""
        features = extract(np.arange(1, len(passages) + 1), passages, task, encoder)
        return cls(features, lambda ids: [passages[id_ - 1] for id_ in ids])

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def features(self) -> Features:
        """All rows. They stay on disk until indexed."""
        parts = self._parts
        first = parts[0].open()
        if len(parts) == 1:
            return first

        def stacked(read: Callable[[Features, Rows], Any]) -> Stacked:
            return Stacked(lambda number, rows: read(parts[number].open(), rows), self._starts)

        return Features(
            self.ids,
            stacked(lambda part, rows: part.ngrams[rows]),
            stacked(lambda part, rows: part.surface[rows]),
            stacked(lambda part, rows: part.context[rows]),
            None if first.embedding is None else stacked(Features.halves),
            first.words and _joined_words(parts),
            stacked(Features.presence),
        )

    def sweep(self, rows: Rows, width: int, work: Callable[[Features, Rows], Array]) -> Array:
        """(rows, width). The way to read many rows: `work` gets a part and a few of its rows."""
        result = np.empty((len(rows), width), np.float32)

        def fill(piece: tuple[int, Array, Rows]) -> None:
            number, places, local = piece
            features = self._parts[number].open()
            for start in range(0, len(local), _ROWS_IN_CACHE):
                chunk = slice(start, start + _ROWS_IN_CACHE)
                result[places[chunk]] = work(features, local[chunk])

        pieces = [
            (number, places[start : start + _ROWS_A_TURN], local[start : start + _ROWS_A_TURN])
            for number, places, local in by_piece(self._starts, rows)
            for start in range(0, len(local), _ROWS_A_TURN)
        ]
        in_threads(fill, pieces)
        return result

    def memo(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Keeps data derived from the features for as long as this pool lives."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    @cached_property
    def _by_id(self) -> Rows:
        return np.argsort(self.ids)

    def rows_of(self, ids: Array) -> Rows:
        """The row of each id; -1 for an item that has no features yet."""
        if not len(self):
            return np.full(len(ids), -1)
        found = np.searchsorted(self.ids, ids, sorter=self._by_id).clip(max=len(self) - 1)
        rows = self._by_id[found]
        return np.where(self.ids[rows] == ids, rows, -1)

    def passages(self, rows: Rows) -> Sequence[Passage]:
        return self.fetch(self.ids[rows])

    @cached_property
    def sample(self) -> Rows:
        """Enough rows for statistics of the whole pool, however its items are spread over parts."""
        size = min(len(self), _SAMPLE_SIZE)
        return np.sort(np.random.default_rng(0).choice(self._by_id, size, replace=False))

    @cached_property
    def idf(self) -> Array:
        """The smoothed inverse document frequency of each n-gram column."""
        frequency = np.zeros(self.features.ngrams.shape[1], np.int64)
        for start in range(0, len(self.sample), 4096):
            columns = self.features.presence(self.sample[start : start + 4096]).indices
            frequency += np.bincount(columns, minlength=len(frequency))
        return (np.log((1 + len(self.sample)) / (1 + frequency)) + 1).astype(np.float32)

    def embedding(self, rows: Rows) -> Array:
        """One float32 vector per row: with no encoder, a fixed random projection of `tfidf`."""
        if self.features.embedding is not None:
            return widened(self.features.halves(rows))
        projection = _projection(self.features.ngrams.shape[1])
        projected = np.empty((len(rows), _PROJECTED_WIDTH), np.float32)
        for start in range(0, len(rows), 4096):
            chunk = slice(start, start + 4096)
            projected[chunk] = (self.tfidf(rows[chunk]) @ projection).toarray()
        return projected

    def tfidf(self, rows: Rows) -> csr_array:
        """Unit-length TF-IDF vectors, with the IDF of this pool."""
        vectors = sublinear(self.features.ngrams[rows])
        vectors.data *= self.idf[vectors.indices]
        return normalize(vectors, copy=False) if len(rows) else vectors


def joined(pieces: Sequence[Features]) -> Features:
    return Pool(list(map(Part.of, pieces)), lambda _: []).features


def _joined_words(parts: Sequence[Part]) -> Words:
    opened = (part.open().words for part in parts)
    # Copies, so that each part's file can be closed.
    words = [Words(w.starts.copy(), w.offsets.copy(), None) for w in opened if w]

    def vectors(number: int, rows: Rows) -> Array | None:
        opened = parts[number].open().words
        return None if opened is None or opened.vectors is None else opened.vectors[rows]

    lengths = np.concatenate([[0], *(np.diff(piece.starts) for piece in words)])
    whole = Words(np.cumsum(lengths), np.concatenate([piece.offsets for piece in words]), None)
    if vectors(0, np.arange(0)) is None:
        return whole
    starts = np.cumsum([0, *(len(piece.offsets) for piece in words)])
    return replace(whole, vectors=Stacked(vectors, starts))


@cache
def _projection(columns: int) -> csr_array:
    """A count sketch: each column adds to one coordinate, with a random sign."""
    rng = np.random.default_rng(0)
    signs = rng.choice(np.array([-1, 1], np.float32), columns)
    targets = rng.integers(_PROJECTED_WIDTH, size=columns, dtype=np.int32)
    starts = np.arange(columns + 1, dtype=np.int32)
    return csr_array((signs, targets, starts), shape=(columns, _PROJECTED_WIDTH))

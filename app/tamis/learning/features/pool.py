"""The items of one round, as learners and strategies see them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.task import Array, Passage, Rows


@dataclass(frozen=True)
class Words:
    """Item i owns words `starts[i]` to `starts[i + 1]`."""

    starts: Array
    offsets: Array
    """(words, 2): code points, end-exclusive."""
    vectors: Array | None
    """(words, width) in half precision; None with no encoder."""


@dataclass(frozen=True)
class Features:
    """Raw features. IDF, centring and scaling belong to the model."""

    ids: Array
    ngrams: csr_array
    """Hashed counts."""
    surface: Array
    context: Array
    embedding: Array | None = None
    words: Words | None = None


class Pool:
    def __init__(self, features: Features, fetch: Callable[[Array], Sequence[Passage]]) -> None:
        """`fetch` gives the passages of item ids, in the order asked."""
        self.features = features
        self.ids = features.ids
        self._fetch = fetch

    def __len__(self) -> int:
        return len(self.ids)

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
        return self._fetch(self.ids[rows])

    def embedding(self, rows: Rows) -> Array:
        """One float32 vector per row."""
        assert self.features.embedding is not None
        return self.features.embedding[rows].astype(np.float32)

    def tfidf(self, rows: Rows) -> csr_array:
        """Unit-length TF-IDF vectors, with the IDF of this pool."""
        raise NotImplementedError

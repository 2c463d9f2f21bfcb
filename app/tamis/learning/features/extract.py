"""Turns passages into the raw features that learners read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.context import context_measures
from tamis.learning.features.encoder import Encoder
from tamis.learning.features.ngrams import CHARACTER_COLUMNS, ngram_counts
from tamis.learning.features.packed import PackedNgrams
from tamis.learning.features.stacked import Stacked
from tamis.learning.features.surface import surface_measures
from tamis.learning.features.words import word_offsets
from tamis.learning.model import ragged_index
from tamis.learning.task import Array, Passage, Rows, Task

FEATURE_VERSION = 1
"""Raise it whenever `extract` would give other numbers, so that pools are encoded again."""

_SCORED_COLUMNS = CHARACTER_COLUMNS // 4
"""Essays have so many overlapping n-grams that a quarter of them scores as well as all."""


@dataclass(frozen=True)
class Words:
    """Item i owns words `starts[i]` to `starts[i + 1]`."""

    starts: Array
    offsets: Array
    """(words, 2): code points, end-exclusive."""
    vectors: Array | Stacked | None
    """(words, width) in half precision; None with no encoder."""

    def take(self, rows: Rows) -> "Words":
        flat, starts = ragged_index(self.starts, rows)
        vectors = None if self.vectors is None else self.vectors[flat]
        return Words(starts, self.offsets[flat], vectors)

    def view(self, rows: Rows) -> "Words":
        flat, starts = ragged_index(self.starts, rows)
        vectors = None if self.vectors is None else Stacked.later(self.vectors.__getitem__, flat)
        return Words(starts, self.offsets[flat], vectors)


@dataclass(frozen=True)
class Features:
    """Raw features. IDF, centring and scaling belong to the model."""

    ids: Array
    ngrams: csr_array | PackedNgrams | Stacked
    """Hashed counts."""
    surface: Array | Stacked
    context: Array | Stacked
    embedding: Array | Stacked | None = None
    words: Words | None = None
    marks: PackedNgrams | Stacked | None = None
    """For stored features: the n-grams with ones for counts, which are quicker to read."""

    def halves(self, rows: Rows) -> Array:
        """The embedding as it is stored; with no encoder, of no width."""
        if self.embedding is None:
            return np.empty((len(rows), 0), np.float16)
        return self.embedding[rows]

    def presence(self, rows: Rows) -> csr_array:
        """Ones for the n-grams that each text has."""
        if self.marks is not None:
            return self.marks[rows]
        marks = self.ngrams[rows]
        marks.data = np.ones(marks.nnz, np.float32)
        return marks

    def view(self, rows: Rows) -> "Features":
        """Like `take`, but the large arrays stay where they are until they are indexed."""
        return Features(
            self.ids[rows],
            Stacked.later(self.ngrams.__getitem__, rows),
            self.surface[rows],
            self.context[rows],
            None if self.embedding is None else Stacked.later(self.halves, rows),
            self.words and self.words.view(rows),
            Stacked.later(self.presence, rows),
        )

    def take(self, rows: Rows) -> "Features":
        return Features(
            self.ids[rows],
            self.ngrams[rows],
            self.surface[rows],
            self.context[rows],
            None if self.embedding is None else self.embedding[rows],
            None if self.words is None else self.words.take(rows),
        )


def extract(
    ids: Array | Sequence[int], passages: Sequence[Passage], task: Task, encoder: Encoder | None
) -> Features:
    texts = [passage.text for passage in passages]
    offsets = [word_offsets(text) for text in texts] if task.kind == "spans" else None
    embedding, vectors = encoder.encode(texts, offsets) if encoder and texts else (None, None)
    words = None
    if offsets is not None:
        starts = np.cumsum([0, *map(len, offsets)], dtype=np.int64)
        words = Words(starts, np.concatenate([np.empty((0, 2), np.int32), *offsets]), vectors)
    return Features(
        np.asarray(ids, np.int64),
        ngram_counts(texts, _SCORED_COLUMNS if task.kind == "score" else CHARACTER_COLUMNS),
        surface_measures(texts),
        context_measures(passages),
        embedding,
        words,
    )

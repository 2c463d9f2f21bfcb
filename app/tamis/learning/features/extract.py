"""Turns passages into the raw features that learners read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.context import context_measures
from tamis.learning.features.encoder import Encoder
from tamis.learning.features.ngrams import ngram_counts
from tamis.learning.features.stacked import Stacked
from tamis.learning.features.surface import surface_measures
from tamis.learning.features.words import word_offsets
from tamis.learning.model import ragged_index
from tamis.learning.task import Array, Passage, Rows, Task

FEATURE_VERSION = 1
"""Raise it whenever `extract` would give other numbers, so that pools are encoded again."""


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


@dataclass(frozen=True)
class Features:
    """Raw features. IDF, centring and scaling belong to the model."""

    ids: Array
    ngrams: csr_array | Stacked
    """Hashed counts."""
    surface: Array
    context: Array
    embedding: Array | Stacked | None = None
    words: Words | None = None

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
        ngram_counts(texts),
        surface_measures(texts),
        context_measures(passages),
        embedding,
        words,
    )

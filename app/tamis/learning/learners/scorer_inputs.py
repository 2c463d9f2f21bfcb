"""What the quick scorer reads of a text, scaled by the pool that it was trained in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.ngrams import CHARACTER_COLUMNS, COLUMNS
from tamis.learning.features.pool import Features, Pool
from tamis.learning.features.surface import MEASURES, SIZES
from tamis.learning.learners.linear.inputs import raw_embedding
from tamis.learning.learners.linear.lookup import Lookup
from tamis.learning.task import Array, Rows

_LENGTHS = [MEASURES.index("characters"), MEASURES.index("distinct words")]
_BUMPS = np.arange(-3, 4, dtype=np.float32)
_MOST_NGRAMS = 12_000
"""Of characters, and again of words: the commonest are kept, which keeps saved models small."""
_SAMPLE_SIZE = 1500

LENGTH = slice(0, 1)
CURVE = slice(LENGTH.stop, LENGTH.stop + len(_BUMPS))
"""Bumps along the length, so that its effect can level off."""
SURFACE = slice(CURVE.stop, CURVE.stop + len(MEASURES))
EMBEDDING = slice(SURFACE.stop, None)
DENSE_BLOCKS = (LENGTH, CURVE, SURFACE, EMBEDDING)


def sample_of(pool: Pool) -> Rows:
    rows = pool.sample[np.argsort(pool.ids[pool.sample])]
    return rows[:: -(-len(rows) // _SAMPLE_SIZE)]


@dataclass(frozen=True)
class Inputs:
    """Over the pool, each block of columns has a total variance of about 1."""

    surface_centre: Array
    surface_spread: Array
    embedding_centre: Array
    """Empty with no encoder."""
    columns: Array
    """The n-grams that are read."""
    column_scale: Array

    @classmethod
    def of(cls, pool: Pool) -> Self:
        rows = sample_of(pool)
        surface = _surface(pool.features, rows)
        counts = np.bincount(pool.features.presence(rows).indices, minlength=COLUMNS)
        columns, scales = [], []
        for block in np.split(np.arange(COLUMNS, dtype=np.int32), [CHARACTER_COLUMNS]):
            block = block[counts[block] > 1]
            block = np.sort(block[np.argsort(-counts[block], kind="stable")[:_MOST_NGRAMS]])
            shares = counts[block] / len(rows)
            columns.append(block)
            scales.append(np.full(len(block), (shares @ (1 - shares) + 1) ** -0.5, np.float32))
        inputs = cls(
            surface.mean(axis=0),
            surface.std(axis=0) + 0.01,
            np.empty(0, np.float32),
            np.concatenate(columns),
            np.concatenate(scales),
        )
        if pool.features.embedding is None:
            return inputs
        return replace(inputs, embedding_centre=pool.embedding(rows).mean(axis=0))

    @property
    def ngram_blocks(self) -> tuple[slice, slice]:
        first_word = int(np.searchsorted(self.columns, CHARACTER_COLUMNS))
        return slice(first_word), slice(first_word, None)

    @property
    def width(self) -> int:
        """Of `dense`."""
        return EMBEDDING.start + len(self.embedding_centre)

    def dense(self, features: Features, rows: Rows) -> Array:
        centred, lengths = self.embedding(features, rows)
        return np.hstack([self.measures(features, rows), centred / lengths])

    def measures(self, features: Features, rows: Rows) -> Array:
        """The blocks before the embedding."""
        surface = (_surface(features, rows) - self.surface_centre) / self.surface_spread
        surface = surface.clip(-4, 4)
        length = surface[:, _LENGTHS].mean(axis=1, keepdims=True)
        bumps = np.exp(-((length - _BUMPS) ** 2) / 2) * 1.25
        return np.hstack([length, bumps, surface / len(MEASURES) ** 0.5])

    def embedding(self, features: Features, rows: Rows) -> tuple[Array, Array]:
        """The centred vectors, and the lengths to divide them by."""
        centred = raw_embedding(features, rows)[:, : len(self.embedding_centre)]
        centred -= self.embedding_centre
        return centred, np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-3

    def ngrams(self, features: Features, rows: Rows) -> csr_array:
        """Presence only: a point made earns the same credit in a text of any length."""
        marks = features.presence(rows)[:, self.columns]
        marks.data = self.column_scale[marks.indices]
        return marks

    def ngram_table(self, weights: Array) -> Lookup:
        """A row for every n-gram: looking each one up is quicker than picking out the known."""
        table = np.zeros((COLUMNS, weights.shape[1]), np.float32)
        table[self.columns] = weights * self.column_scale[:, None]
        return Lookup(table)


def _surface(features: Features, rows: Rows) -> Array:
    """Scores follow the square root of a count more closely than its logarithm."""
    surface = features.surface[rows]
    surface[:, SIZES] = np.exp(surface[:, SIZES] / 2)
    return surface

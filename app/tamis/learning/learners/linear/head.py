"""A trained linear function of an item's features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamis.learning.features.ngrams import COLUMNS
from tamis.learning.features.pool import Features, Pool
from tamis.learning.learners.linear.inputs import Scaling, raw_embedding, unit_factors
from tamis.learning.learners.linear.logistic import logits_of
from tamis.learning.learners.linear.lookup import Lookup
from tamis.learning.task import Array, Rows

_WIDEST_TABLE = 16


@dataclass(frozen=True)
class Head:
    """Each weight array has a row per input and a column per contrast between classes."""

    ngram_columns: Array
    ngrams: Array
    embedding: Array
    surface: Array
    context: Array
    bias: Array


class Reader:
    """Gives the logits of several heads in one pass over the features."""

    def __init__(self, heads: Sequence[Head], scaling: Scaling) -> None:
        self._count, self._scaling = len(heads), scaling
        self._embedding = np.hstack([h.embedding for h in heads]) * scaling.embedding_scale[:, None]
        self._surface = np.hstack([head.surface for head in heads])
        self._context = np.hstack([head.context for head in heads])
        self._bias = np.hstack([h.bias for h in heads]) - scaling.embedding_mean @ self._embedding
        # With few classes it is quicker to look up every n-gram than to pick out the known ones.
        self._known = None
        if len(self._bias) > _WIDEST_TABLE:
            self._known = np.unique(np.concatenate([head.ngram_columns for head in heads]))
        height = COLUMNS if self._known is None else len(self._known)
        ngrams = np.zeros((height, len(self._bias)), np.float32)
        for head, table in zip(heads, np.hsplit(ngrams, len(heads)), strict=True):
            columns = head.ngram_columns
            table[columns if self._known is None else self._known.searchsorted(columns)] = (
                head.ngrams
            )
        self._ngrams = Lookup(ngrams)

    def logits(self, pool: Pool, rows: Rows) -> list[Array]:
        """For each head, (classes, rows)."""
        scores = pool.sweep(rows, len(self._bias), self._scores)
        return [logits_of(part.T) for part in np.hsplit(scores, self._count)]

    def _scores(self, features: Features, rows: Rows) -> Array:
        marks = features.presence(rows)
        factors = unit_factors(marks)
        if self._known is not None:
            marks = marks[:, self._known]
        return (
            self._ngrams.sums(marks) * factors
            + raw_embedding(features, rows) @ self._embedding
            + self._scaling.surface(features.surface[rows]) @ self._surface
            + self._scaling.context(features.context[rows]) @ self._context
            + self._bias
        )

"""Uncertainty for each word read: a long text is not free to annotate (Settles et al., 2008)."""

import numpy as np

from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import scan, top
from tamis.learning.task import Array, Rows

_WORDS_TO_OPEN = 5
"""Taking up any text costs about as much as reading this many words."""


def select(query: Query) -> Rows:
    def doubt_per_word(rows: Rows) -> Array:
        prediction = query.predict(rows)
        assert prediction.word_starts is not None
        doubt = np.cumsum(np.append(0.0, 1 - prediction.probabilities.max(axis=1)))
        starts = prediction.word_starts
        return np.diff(doubt[starts]) / (np.diff(starts) + _WORDS_TO_OPEN)

    return query.candidates[top(scan(query, doubt_per_word), query.size)]

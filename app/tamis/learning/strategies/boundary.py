"""Picks the items nearest to where the model's choice changes.

This is breaking ties for a model that favours rare labels: the ties that matter lie at its own
thresholds, not where two labels are equally likely.
"""

from typing import Protocol, runtime_checkable

from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, scan
from tamis.learning.strategies.uncertainty import margin_of
from tamis.learning.task import Array, Rows


@runtime_checkable
class GivesUtilities(Protocol):
    def utilities(self, probabilities: Array) -> Array:
        """What choosing each label is worth, for probabilities of shape (items, labels)."""


def select(query: Query) -> Rows:
    def margins(rows: Rows) -> Array:
        worth = query.predict(rows).probabilities
        if isinstance(query.model, GivesUtilities):
            worth = query.model.utilities(worth)
        return margin_of(worth - worth.min(axis=1, keepdims=True))

    return best(query, -scan(query, margins))

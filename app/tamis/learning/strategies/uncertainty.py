"""Picks the items that the model is least sure of."""

import numpy as np

from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, scan_predictions
from tamis.learning.task import Array, Rows


def margin_of(probabilities: Array) -> Array:
    # Column by column, as numpy is slow to reduce along a short axis.
    first = second = np.zeros(len(probabilities), probabilities.dtype)
    for column in probabilities.T:
        first, second = np.maximum(first, column), np.maximum(second, np.minimum(first, column))
    return first - second


def breaking_ties(query: Query, aggregation: Aggregation) -> Rows:
    return best(query, -scan_predictions(query, margin_of, aggregation))

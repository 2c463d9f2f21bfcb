"""Picks the items that the model is least sure of."""

import numpy as np

from tamis.learning.learners.ordinal import even_chances
from tamis.learning.model import Prediction
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, predictions, scan_predictions
from tamis.learning.task import Array, Rows

_DEFAULT_SIGMA = 0.5


def safe_log(probabilities: Array) -> Array:
    return np.log(np.maximum(probabilities, np.finfo(np.float32).tiny))


def entropy_of(probabilities: Array) -> Array:
    return -np.einsum("...k,...k->...", probabilities, safe_log(probabilities))


def confidence_of(probabilities: Array) -> Array:
    # Transposed, as numpy is slow to reduce along a short last axis.
    return np.ascontiguousarray(probabilities.T).max(axis=0)


def margin_of(probabilities: Array) -> Array:
    first = second = np.zeros(len(probabilities), probabilities.dtype)
    for column in probabilities.T:
        first, second = np.maximum(first, column), np.maximum(second, np.minimum(first, column))
    return first - second


def sigma_of(prediction: Prediction, sigma: float | None) -> Array:
    """The deviation of each predicted score, (items, traits, 1)."""
    assert prediction.mean is not None
    if sigma is None and prediction.deviation is not None:
        return np.maximum(prediction.deviation, 1e-3)[..., None]
    return np.full((*prediction.mean.shape, 1), sigma or _DEFAULT_SIGMA)


def entropy(query: Query, aggregation: Aggregation) -> Rows:
    return best(query, scan_predictions(query, entropy_of, aggregation))


def least_confidence(query: Query, aggregation: Aggregation) -> Rows:
    return best(query, -scan_predictions(query, confidence_of, aggregation))


def breaking_ties(query: Query, aggregation: Aggregation) -> Rows:
    return best(query, -scan_predictions(query, margin_of, aggregation))


def gaussian_entropies(query: Query, sigma: float | None) -> Array:
    scores = []
    for prediction in predictions(query):
        assert prediction.mean is not None
        deviation = sigma_of(prediction, sigma)[..., 0]
        chances = even_chances(prediction.mean, deviation, query.task.scale)
        scores.append(entropy_of(chances).sum(axis=1))
    return np.concatenate(scores)


def gaussian_entropy(query: Query, sigma: float | None) -> Rows:
    return best(query, gaussian_entropies(query, sigma))

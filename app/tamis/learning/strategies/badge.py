"""BADGE: a spread of items that would each move the last layer far (Ash et al., 2020)."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax

from tamis.learning.model import GivesHeadInput, Prediction
from tamis.learning.strategies.geometry import spread_out, squared_norms
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import NETWORK_CHUNK, chunks, predictions, scan
from tamis.learning.strategies.uncertainty import sigma_of
from tamis.learning.task import Array, Rows


def residuals_of(probabilities: Array) -> Array:
    """p minus the one-hot of its likeliest class, with traits side by side."""
    likeliest = probabilities.argmax(axis=-1)[..., None] == np.arange(probabilities.shape[-1])
    return (probabilities - likeliest).reshape(len(probabilities), -1).astype(np.float32)


def gradient_distances(r: Array, h: Array, other_r: Array, other_h: Array) -> Array:
    """Squared distances between the gradients r ⊗ h, which are never formed."""
    squares = -2 * (r @ other_r.T) * (h @ other_h.T)
    squares += (squared_norms(r) * squared_norms(h))[:, None]
    squares += squared_norms(other_r) * squared_norms(other_h)
    return np.maximum(squares, 0)


def class_head(prediction: Prediction, scale: tuple[int, int], sigma: float | None) -> Array:
    """Class probabilities for predicted scores, from logits that are linear in the prediction."""
    assert prediction.mean is not None
    points = np.arange(scale[0], scale[1] + 1)
    logits = points * prediction.mean[..., None] - points**2 / 2
    return softmax(logits / sigma_of(prediction, sigma) ** 2, axis=-1)


def _head_inputs(query: Query) -> Callable[[Array], Array]:
    """Reads what the last layer sees, by position among the candidates."""
    model = query.model

    def read(rows: Rows) -> Array:
        if isinstance(model, GivesHeadInput):
            return model.head_input(query.pool, rows)
        return query.pool.embedding(rows)

    if query.deep:
        return scan(query, read, NETWORK_CHUNK).astype(np.float32).__getitem__
    return lambda positions: read(query.candidates[positions])


def _picks(query: Query, probabilities: Callable[[Prediction], Array]) -> Iterator[int]:
    r = np.concatenate([residuals_of(probabilities(part)) for part in predictions(query)])
    h = _head_inputs(query)
    positions = np.arange(len(r))
    squares = np.concatenate([squared_norms(h(part)) for part in chunks(query, positions)])
    norms = np.sqrt(squared_norms(r) * squares)
    first = int(norms.argmax())
    picks = spread_out(
        first,
        (norms + norms[first]) ** 2,
        lambda a, b: gradient_distances(r[a], h(a), r[b], h(b)),
        query.rng,
    )
    return (query.candidates[pick] for pick in picks)


def badge(query: Query) -> Iterator[int]:
    return _picks(query, lambda prediction: prediction.probabilities)


def badge_regression(query: Query, sigma: float | None) -> Iterator[int]:
    return _picks(query, lambda prediction: class_head(prediction, query.task.scale, sigma))

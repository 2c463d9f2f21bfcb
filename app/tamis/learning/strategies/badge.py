"""BADGE: a spread of items that would each move the last layer far (Ash et al., 2020)."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax

from tamis.learning.model import GivesHeadInput, Prediction
from tamis.learning.strategies.geometry import spread_out, squared_norms
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import NETWORK_CHUNK, predictions, scan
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


def _head_inputs(query: Query) -> tuple[Callable[[Array], Array], Array]:
    """A reader of what the last layer sees, by position, and each candidate's squared norm."""

    def read(rows: Rows) -> Array:
        if isinstance(query.model, GivesHeadInput):
            return query.model.head_input(query.pool, rows)
        return query.pool.embedding(rows)

    if query.deep:
        inputs = scan(query, read, NETWORK_CHUNK).astype(np.float32)
        return inputs.__getitem__, squared_norms(inputs)
    squares = scan(query, lambda rows: squared_norms(read(rows)))
    return lambda positions: read(query.candidates[positions]), squares


def _picks(query: Query, probabilities: Callable[[Prediction], Array]) -> Iterator[int]:
    r = np.concatenate([residuals_of(probabilities(part)) for part in predictions(query)])
    h, squares = _head_inputs(query)
    norms = np.sqrt(squared_norms(r) * squares)
    first, cut = int(norms.argmax()), r.shape[1]
    picks = spread_out(
        first,
        (norms + norms[first]) ** 2,
        lambda positions: np.hstack([r[positions], h(positions)]),
        lambda a, b: gradient_distances(a[:, :cut], a[:, cut:], b[:, :cut], b[:, cut:]),
        query.rng,
    )
    return (query.candidates[pick] for pick in picks)


def badge(query: Query) -> Iterator[int]:
    return _picks(query, lambda prediction: prediction.probabilities)


def badge_regression(query: Query, sigma: float | None) -> Iterator[int]:
    return _picks(query, lambda prediction: class_head(prediction, query.task.scale, sigma))

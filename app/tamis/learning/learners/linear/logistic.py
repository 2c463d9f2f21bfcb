"""Multinomial logistic regression for several folds at once.

Arrays are laid out as (classes, folds, rows), since numpy is slow along a short last axis.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.linalg import helmert

from tamis.learning.task import Array

_MOST_STEPS = 25
_TOLERANCE = 5e-3


@cache
def contrasts(classes: int) -> Array:
    """Orthonormal (classes, classes − 1). Logits have one freedom too many; scores have not."""
    return helmert(classes).T.astype(np.float32)


def logits_of(scores: Array) -> Array:
    return np.tensordot(contrasts(len(scores) + 1), scores, 1)


def scores_of(logits: Array) -> Array:
    return np.tensordot(contrasts(len(logits)).T, logits, 1)


def softmax(logits: Array) -> Array:
    odds = logits - logits.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds


def solve(kernel: Callable[[Array], Array], labels: Array, weights: Array, offset: Array) -> Array:
    """The coefficients α whose scores, `kernel(α)`, minimise the loss plus ½ α·kernel(α).

    `weights` is (folds, rows) and `offset` (classes, rows). Conjugate gradients in the kernel's
    own metric (Polak–Ribière) need one product a step, and nothing as wide as the features.
    """
    targets = (np.arange(len(offset))[:, None] == labels)[:, None].astype(np.float32)
    logits = np.repeat(offset[:, None], len(weights), axis=1).astype(np.float32)
    alpha = np.zeros((len(offset) - 1, *weights.shape), np.float32)
    direction = change = last_gradient = alpha
    last_size = np.full((len(weights), 1), np.inf, np.float32)
    for _ in range(_MOST_STEPS):
        probabilities = softmax(logits)
        gradient = alpha + scores_of(weights * (probabilities - targets))
        image = kernel(gradient)
        size = _dot(gradient, image)
        momentum = np.maximum(0, (size - _dot(last_gradient, image)) / last_size)
        direction, change = momentum * direction - gradient, momentum * change - image
        shift = logits_of(change)
        linear = _dot(alpha, change) - _dot(weights * targets, shift)
        step = _line_search(logits, probabilities, shift, weights, linear, _dot(direction, change))
        alpha = alpha + step * direction
        logits += step * shift
        last_gradient, last_size = gradient, np.maximum(size, 1e-12)
        if size.sum() <= _TOLERANCE * weights.sum():
            break
    return alpha


def _line_search(
    logits: Array, probabilities: Array, shift: Array, weights: Array, linear: Array, square: Array
) -> Array:
    """Newton's method for each fold's step, bisecting where it would overshoot."""
    step = low = np.zeros_like(linear)
    high = np.full_like(linear, np.inf)
    for attempt in range(12):
        if attempt:
            probabilities = softmax(logits + step * shift)
        mean = (probabilities * shift).sum(axis=0, keepdims=True)
        slope = linear + step * square + _dot(weights[None], mean)
        curvature = square + _dot(weights * probabilities, np.square(shift - mean))
        low, high = np.where(slope < 0, step, low), np.where(slope > 0, step, high)
        newton = step - slope / np.maximum(curvature, 1e-12)
        last, step = step, np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        step = np.nan_to_num(step, posinf=0)
        if (np.abs(step - last) <= 0.2 * step).all():
            break
    return step


def _dot(left: Array, right: Array) -> Array:
    return np.einsum("kfn,kfn->f", left, right)[:, None]

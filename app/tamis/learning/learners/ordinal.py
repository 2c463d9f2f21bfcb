"""From a regression's prediction to the chance of each score, and to the score awarded."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tamis.learning.task import Array

_EVEN_SCALE_WEIGHT = 15
"""The belief that the scale's steps are equal counts for this many labels."""
_MOST_STRETCH = 2.0


class Cuts(NamedTuple):
    """An ordered probit: the prediction, plus a rater's noise, falls between two cut points."""

    points: Array
    noise: float


def chances(predictions: Array, cuts: Array, noise: Array | float) -> Array:
    """One more axis than `predictions`: the probability of each score, lowest first."""
    below = ndtr((cuts - predictions[..., None]) / np.asarray(noise)[..., None])
    return np.diff(below, prepend=0, append=1)


def even_chances(mean: Array, deviation: Array, scale: tuple[int, int]) -> Array:
    """`chances` with the cuts half-way between scores. The end scores take the tails."""
    return chances(mean, np.arange(*scale) + 0.5, deviation)


def fit_cuts(left_out: Array, scores: Array, size: int) -> Cuts:
    """`left_out` predicts each of `scores` without having seen it. Both count from 0."""
    count, even = len(scores), np.arange(size - 1) + 0.5
    levels = scores.round().astype(np.int64).clip(0, size - 1)
    seen = np.bincount(levels, minlength=size).cumsum()[:-1]
    # One imagined miss by a third of the scale keeps a few lucky labels from looking certain.
    error = np.sqrt((((scores - left_out) ** 2).sum() + (size / 3) ** 2) / count)
    best, most_likely = Cuts(even, error), -np.inf
    for step in np.linspace(-0.6, 0.6, 13):
        noise = error * np.exp(step)
        grid = np.linspace(left_out.min() - 6 * noise, left_out.max() + 6 * noise, 100)
        curve = ndtr((grid[:, None] - left_out) / noise).mean(axis=1)
        shares = seen + _EVEN_SCALE_WEIGHT * np.interp(even, grid, curve)
        points = np.interp(shares / (count + _EVEN_SCALE_WEIGHT), curve, grid)
        given = chances(left_out, points, noise)[np.arange(count), levels]
        if (likelihood := np.log(given + 1e-9).sum() - (step / 0.3) ** 2 / 2) > most_likely:
            best, most_likely = Cuts(points, noise), likelihood
    return best


def stretch(probabilities: Array) -> tuple[float, float]:
    """A pool's mean score, and how far to move expected scores from it before rounding.

    Expected scores crowd the middle of the scale. Stretched, they spread as people's scores would.
    """
    levels = np.arange(probabilities.shape[1])
    expected = probabilities @ levels
    middle = expected.mean()
    variance = probabilities.mean(axis=0) @ (levels - middle) ** 2
    correlation = np.sqrt(expected.var() / (variance + 1e-9))
    return middle, 1 / max(correlation, 1 / _MOST_STRETCH)

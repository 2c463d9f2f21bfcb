"""Measures of learning curves, and tests between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tamis.learning.task import Array


def auc(sizes: Array, values: Array) -> Array:
    """Trapezoid area under one curve, or under each row of a stack."""
    return np.asarray(np.trapezoid(values, sizes))


def mean_height(sizes: Array, values: Array) -> Array:
    """The area divided by the range, so in the metric's own units."""
    return auc(sizes, values) / np.ptp(sizes) if len(sizes) > 1 else values[..., 0]


def wilcoxon(differences: Array) -> float:
    """The exact one-sided p-value that differences lean positive. Zeros are dropped."""
    differences = np.round(differences, 12)
    differences = differences[differences != 0]
    sizes = np.sort(np.abs(differences))
    # Doubled, so that the mean rank of a tie is whole.
    ranks = sum(np.searchsorted(sizes, np.abs(differences), side) for side in ("left", "right"))
    ranks = np.asarray(ranks) + 1
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    return float(chances[ranks[differences > 0].sum() :].sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts for testing several hypotheses at once."""
    order = np.argsort(p_values)
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(steps).clip(max=1)[np.argsort(order)].tolist()


class Robustness(NamedTuple):
    variance: float
    deviation: float


def robustness(runs: Array) -> Robustness | None:
    """The spread across (runs, steps), averaged over steps. None for a single run."""
    if len(runs) < 2:
        return None
    variances = runs.var(0, ddof=1)
    return Robustness(float(variances.mean()), float(np.sqrt(variances).mean()))


def label_reduction(sizes: Array, values: Array, baseline: Array) -> float | None:
    """The share of labels saved at the first size, against the first size at which `baseline`
    does as well. None if it never does."""
    reached = np.flatnonzero(baseline >= values[0])
    return float(1 - sizes[0] / sizes[reached[0]]) if len(reached) else None


class Spread(NamedTuple):
    mean: float
    deviation: float
    median: float
    upper_quartile: float


def spread(values: Sequence[float]) -> Spread:
    median, upper = np.quantile(values, [0.5, 0.75]).tolist()
    return Spread(float(np.mean(values)), float(np.std(values)), median, upper)


class Plateau(NamedTuple):
    size: float
    """The first size that no later one beats by more than the tolerance."""
    step_gains: list[float]
    cumulative_gains: list[float] | None
    """Relative to the first size; None if the curve does not start above zero."""


def plateau(sizes: Array, values: Array, tolerance: float = 0.01) -> Plateau:
    best_later = np.maximum.accumulate(values[::-1])[::-1]
    first = np.argmax(best_later - values <= tolerance + 1e-12)
    cumulative = (values / values[0] - 1).tolist() if values[0] > 0 else None
    return Plateau(sizes[first].item(), np.diff(values).tolist(), cumulative)

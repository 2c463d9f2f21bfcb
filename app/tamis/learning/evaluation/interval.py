"""Posterior draws of a metric, from a random sample of labels.

A bootstrap cannot imagine a mistake that the sample lacks, so it is far too sure of itself with
a rare class. Here each column of the confusion table (the true values behind one predicted
value) has a Dirichlet posterior. The columns share a prior whose centre and strength are
inferred too, so that a thin column borrows from the others. The columns' sizes need no labels:
they come from the model's predictions for the pool.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tamis.learning.evaluation.metrics import counts_f1, ratio
from tamis.learning.task import Array

DRAWS = 2000
_CELLS = 4_000_000
_PRIOR_LABELS = 200
"""Past this many labels, more of them tell little about the prior."""
_TAILS = (0.02, 0.985)
"""A little beyond 2.5% on each side: with so few labels, plain quantiles cover too rarely."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    """`low` and `high` bound a 95% interval."""


def summarise(draws: Array, observed: float) -> Estimate:
    """The interval holds the observed figure: no prior expects a perfect or a useless model."""
    value, low, high = np.quantile(draws, [0.5, *_TAILS]).clip(max=1).tolist()
    return Estimate(value, min(low, observed), max(high, observed))


def metric_draws(measure: Callable[[Array], Array], tables: Array) -> Array:
    """Noise in a table lowers a concave metric on average; this takes that bias out."""
    draws = measure(tables)
    return draws + measure(tables.mean(0)) - draws.mean()


def _draw_count(size: int) -> int:
    return int(np.clip(_CELLS // size**2, 200, DRAWS))


def _log_uniform(rng: np.random.Generator, bounds: tuple[float, float], count: int) -> Array:
    return np.exp(rng.uniform(np.log(bounds[0]), np.log(bounds[1]), (count, 1, 1)))


def _earlier_alike(values: Array) -> Array:
    return np.tril(values[:, None] == values, -1).sum(1)


def _tables(table: Array, priors: Array, predicted: Array, rng: np.random.Generator) -> Array:
    """Weighs the candidate priors by how well they explain the table, then draws tables."""
    size = len(table)
    cells = rng.permutation(np.repeat(np.arange(size * size), table.ravel()))[:_PRIOR_LABELS]
    rows, columns = np.divmod(cells, size)
    # The Dirichlet-multinomial likelihood, as a Pólya urn.
    chances = priors[:, rows, columns] + _earlier_alike(cells)
    chances /= priors.sum(1)[:, columns] + _earlier_alike(columns)
    fit = np.log(chances).sum(1)
    weights = np.exp(fit - fit.max())
    chosen = priors[rng.choice(len(priors), len(priors), p=weights / weights.sum())]
    draws = rng.standard_gamma(chosen + table)
    shares = rng.dirichlet(predicted, len(draws))
    return draws * ratio(shares, draws.sum(1))[:, None]


def _predicted(table: Array, pool: Array | None) -> Array:
    """Without the pool's counts, the sample's stand in, and an unseen column stays possible."""
    return table.sum(0) + 1 / len(table) if pool is None else pool


def class_tables(table: Array, pool: Array | None, rng: np.random.Generator) -> Array:
    """Draws of the pool's confusion table. `pool` counts the pool's predicted labels."""
    size = len(table)
    count = _draw_count(size)
    # A prediction is right by skill; otherwise the truth falls as the classes do.
    skill = rng.beta(1, 1, (count, 1, 1))
    classes = rng.dirichlet(1 + table.sum(1), count)[:, :, None]
    centres = skill * np.eye(size) + (1 - skill) * classes
    priors = centres * _log_uniform(rng, (1, 8), count) + 1 / size**2
    return _tables(table, priors, _predicted(table, pool), rng)


def score_tables(table: Array, pool: Array | None, rng: np.random.Generator) -> Array:
    """The same for scores, whose prior knows that near misses are the likely ones."""
    size = len(table)
    count = _draw_count(size)
    predicted = _predicted(table, pool)
    steps = np.arange(size)
    shares = table.sum(1) / table.sum()
    middle = shares @ steps
    spread = max(np.sqrt(shares @ (steps - middle) ** 2), 0.5)
    slope = rng.uniform(0.2, 1.3, (count, 1, 1))
    expected = middle + slope * (steps - predicted @ steps / predicted.sum())
    width = spread * _log_uniform(rng, (0.15, 1.2), count)
    # Student's t, since a rater is now and then far off.
    centres = (1 + ((steps[:, None] - expected) / width) ** 2 / 10) ** -5.5
    centres /= centres.sum(1, keepdims=True)
    return _tables(table, centres * _log_uniform(rng, (4, 30), count) / size, predicted, rng)


def span_f1_draws(counts: Array, per_item: float | None, rng: np.random.Generator) -> Array:
    """A Bayesian bootstrap over items, since the spans of one text rise and fall together.

    `counts` is from `span_counts`; `per_item` is the pool's mean number of predicted spans.
    """
    kinds, repeats = np.unique(counts, axis=0, return_counts=True)
    # Each item counts for less than one, because a few texts hold many of the spans.
    weights = rng.standard_gamma(0.85 * repeats, (DRAWS, len(kinds)))
    # Half an imagined item of each outcome allows for one that the sample lacks.
    totals = weights @ kinds + rng.standard_gamma(0.5, (DRAWS, 3))
    if per_item is not None:
        totals[:, :2] *= (per_item * weights.sum(1) / totals[:, :2].sum(1))[:, None]
    return counts_f1(totals)

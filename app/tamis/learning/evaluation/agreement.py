"""How well people agree. Ratings come flat: `items[i]` is the id of the item rated `values[i]`.

A figure that the ratings do not define is None.
"""

from typing import Literal

import numpy as np

from tamis.learning.evaluation.metrics import confusion, counts_f1, ratio, span_counts
from tamis.learning.task import Array

Level = Literal["nominal", "interval"]


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def krippendorff_alpha(items: Array, values: Array, level: Level = "nominal") -> float | None:
    index = _numbered(items)
    shared = np.bincount(index)[index] > 1
    index, values = index[shared], np.asarray(values)[shared]
    total = len(index)
    if not total or (values == values[0]).all():
        return None
    ratings = np.bincount(index).astype(np.float64)
    if level == "nominal":
        codes = _numbered(values)
        width = codes.max() + 1
        cells, alike = np.unique(index * width + codes, return_counts=True)
        within = ratings**2 - np.bincount(cells // width, alike**2.0)
        overall = total**2 - (np.bincount(codes) ** 2.0).sum()
    else:
        centred = values - values.mean()
        within = 2 * (ratings * np.bincount(index, centred**2) - np.bincount(index, centred) ** 2)
        overall = 2 * total * (centred**2).sum()
    return float(1 - ratio(within, ratings - 1).sum() * (total - 1) / overall)


def rating_pairs(items: Array) -> tuple[Array, Array]:
    """The positions of every two ratings of one item, the earlier one first."""
    order = np.argsort(items, kind="stable")
    ids = np.asarray(items)[order]
    later = np.searchsorted(ids, ids, "right") - np.arange(len(ids)) - 1
    first = np.repeat(np.arange(len(ids)), later)
    gap = np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later) + 1
    return order[first], order[first + gap]


def cohen_kappa(first: Array, second: Array) -> float | None:
    if not len(first):
        return None
    codes = _numbered(np.concatenate([first, second]))
    table = confusion(codes[: len(first)], codes[len(first) :], codes.max() + 1) / len(first)
    chance = table.sum(0) @ table.sum(1)
    return float((table.trace() - chance) / (1 - chance)) if len(table) > 1 else None


def exact_agreement(first: Array, second: Array) -> float | None:
    return float(np.mean(first == second)) if len(first) else None


def adjacent_agreement(first: Array, second: Array) -> float | None:
    return float(np.mean(np.abs(first - second) <= 1)) if len(first) else None


def span_agreement(first: Array, second: Array) -> float | None:
    """F1 between two people's spans, item by item. It is the same either way round."""
    counts = span_counts(first, second).sum(0)
    return float(counts_f1(counts)) if counts.any() else None

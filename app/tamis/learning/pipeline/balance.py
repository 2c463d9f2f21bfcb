"""Class-balanced training sets (Halitaj & Zubiaga, 2025). Results are positions in `labels`."""

from collections.abc import Sequence

import numpy as np

from tamis.errors import TamisError
from tamis.learning.task import Array

SUBSET_SIZES = tuple(range(50, 501, 50))


def undersample(labels: Array, rng: np.random.Generator) -> Array:
    """Cuts every class present, at random, to the size of the smallest. Order is kept."""
    classes = _shuffled_classes(labels, rng)
    return _first_of_each(classes, 0, min(map(len, classes), default=0))


def multi_round_subsets(
    labels: Array, rng: np.random.Generator, groups: int = 6, sizes: Sequence[int] = SUBSET_SIZES
) -> list[dict[int, Array]]:
    """Disjoint groups. Each maps a size per class to a subset that holds the smaller ones."""
    classes = _shuffled_classes(labels, rng)
    largest = max(sizes)
    if (available := min(map(len, classes), default=0)) < groups * largest:
        raise TamisError(
            f"{groups} groups of {largest:,} need {groups * largest:,} items per class, but the "
            f"smallest class has {available:,}. Select more items, or use fewer or smaller groups."
        )
    return [
        {size: _first_of_each(classes, group * largest, size) for size in sizes}
        for group in range(groups)
    ]


def _shuffled_classes(labels: Array, rng: np.random.Generator) -> list[Array]:
    return [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def _first_of_each(classes: list[Array], start: int, count: int) -> Array:
    parts = [members[start : start + count] for members in classes]
    return np.sort(np.concatenate([np.empty(0, np.int64), *parts]))

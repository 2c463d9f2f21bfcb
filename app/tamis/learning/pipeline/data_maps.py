"""Data maps (Swayamdipta et al., 2020), and the first draw of Pelicon et al. (2024)."""

from typing import NamedTuple

import numpy as np

from tamis.learning.task import Array


class DataMap(NamedTuple):
    confidence: Array
    variability: Array
    ambiguous: Array
    """Positions of the most variable third."""
    easy: Array
    """Positions of the most confident half of the rest."""
    hard: Array


def data_map(dynamics: Array) -> DataMap:
    """`dynamics` holds the given label's probability in each epoch, (epochs, items)."""
    confidence, variability = dynamics.mean(axis=0), dynamics.std(axis=0)
    ambiguous, rest = np.split(np.argsort(-variability, kind="stable"), [len(confidence) // 3])
    rest = rest[np.lexsort((rest, -confidence[rest]))]
    easy, hard = np.split(rest, [(len(rest) + 1) // 2])
    return DataMap(confidence, variability, ambiguous, easy, hard)


def draw(regions: DataMap, size: int, rng: np.random.Generator, easy_share: float = 0.75) -> Array:
    """Positions of random easy and ambiguous items, mixed so that every prefix keeps the share.

    When one region runs out the other fills in, and hard items come last.
    """
    turns = [
        (np.arange(len(region)) + 0.5) / max(share, 1e-12)
        for region, share in ((regions.easy, easy_share), (regions.ambiguous, 1 - easy_share))
    ]
    drawn = np.concatenate([rng.permutation(regions.easy), rng.permutation(regions.ambiguous)])
    mixed = drawn[np.argsort(np.concatenate(turns), kind="stable")]
    return np.concatenate([mixed, rng.permutation(regions.hard)])[:size]

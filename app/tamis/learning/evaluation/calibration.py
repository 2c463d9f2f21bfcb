"""Whether a model is right as often as it claims."""

from dataclasses import dataclass

import numpy as np

from tamis.learning.task import Array

BINS = 10


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    error: float
    """Expected calibration error."""
    bins: list[Bin]
    """The reliability diagram. Empty bins are left out."""


def calibration(confidence: Array, correct: Array) -> Calibration:
    # Rounding keeps a single-precision 0.6 in the bin (0.5, 0.6].
    scaled = np.round(np.asarray(confidence, np.float64) * BINS, 5)
    index = (np.ceil(scaled).astype(np.int64) - 1).clip(0, BINS - 1)
    counts = np.bincount(index, minlength=BINS).tolist()
    claimed = np.bincount(index, confidence, BINS).tolist()
    right = np.bincount(index, correct, BINS).tolist()
    bins = [
        Bin(k / BINS, (k + 1) / BINS, count, claimed[k] / count, right[k] / count)
        for k, count in enumerate(counts)
        if count
    ]
    gap = sum(bin.count * abs(bin.accuracy - bin.confidence) for bin in bins)
    return Calibration(gap / max(len(index), 1), bins)

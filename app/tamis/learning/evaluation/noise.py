"""How many given labels are wrong."""

import numpy as np

from tamis.learning.evaluation.assessment import FEWEST_LABELS
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.task import Array

_DRAWS = 8000


def flips(given: Array, reviewed: Array) -> tuple[int, float]:
    """The number and share of a batch whose label changed on review."""
    changed = int((given != reviewed).sum())
    return changed, changed / max(len(given), 1)


def wrong_labels_left(
    *, given: int, sampled: int, wrong_in_sample: int, reviewed: int, corrected: int
) -> Estimate | None:
    """The unreviewed labels that a reviewer would change. None while the sample is too small.

    `given` counts all items with a given label. `sampled` of them were reviewed after a random
    draw. `reviewed` and `corrected` count all reviews and changes, the sample's included.
    """
    unreviewed = given - reviewed
    if unreviewed <= 0:
        return Estimate(0, 0, 0)
    if sampled < FEWEST_LABELS:
        return None
    # Reviews chosen by the model say nothing about the rate: they only use up wrong labels.
    # The seed is fixed so that the figure moves only when the counts do.
    rng = np.random.default_rng(0)
    rates = rng.beta(wrong_in_sample + 0.5, sampled - wrong_in_sample + 0.5, _DRAWS)
    left = rng.binomial(given - sampled, rates) - (corrected - wrong_in_sample)
    possible = left[(left >= 0) & (left <= unreviewed)]
    draws = possible if len(possible) >= 20 else left.clip(0, unreviewed)
    value, low, high = np.quantile(draws, [0.5, 0.025, 0.975]).round().tolist()
    # Where the corrections alone could account for the sample, none may be left.
    return Estimate(value, 0 if np.mean(left <= 0) > 0.025 else low, high)

"""One round of denoising and its two baselines (Pelicon et al., 2024).

Each returns the grown training set. `given` holds the noisy labels, which are never changed.
"""

import numpy as np

from tamis.learning.task import Labels, Rows


def reannotation(training: Labels, reviewed: Labels) -> Labels:
    """The picked items join with their new labels."""
    if not len(training):
        return reviewed
    kept = training.take(~np.isin(training.rows, reviewed.rows))
    return Labels(
        np.concatenate([kept.rows, reviewed.rows]), np.concatenate([kept.values, reviewed.values])
    )


def no_reannotation(training: Labels, given: Labels, picked: Rows) -> Labels:
    """The picked items join with their old labels."""
    return reannotation(training, given.take(np.isin(given.rows, picked)))


def random_addition(training: Labels, given: Labels, size: int, rng: np.random.Generator) -> Labels:
    """Random items that are not in the training set join with their old labels."""
    unused = np.flatnonzero(~np.isin(given.rows, training.rows))
    drawn = rng.choice(unused, min(size, len(unused)), replace=False)
    return reannotation(training, given.take(drawn))

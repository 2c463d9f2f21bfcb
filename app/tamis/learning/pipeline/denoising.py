"""One round of denoising and its baseline (Pelicon et al., 2024).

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
    """The picked items, which must all have an old label, join with it."""
    by_row = np.argsort(given.rows)
    places = by_row[np.searchsorted(given.rows, picked, sorter=by_row)]
    return reannotation(training, given.take(places))

"""Answers and imported labels as one training set."""

import numpy as np

from tamis.learning.task import Array, Evidence, Labels


def training_labels(evidence: Evidence, rng: np.random.Generator) -> tuple[Labels, Array]:
    """The labels in the order in which a cap should keep them, and which were only imported.

    An answer replaces its item's given label.
    """
    answered, given = evidence.answered, evidence.given
    unanswered = np.flatnonzero(~np.isin(given.rows, answered.rows))
    parts = [answered.take(rng.permutation(len(answered))), given.take(rng.permutation(unanswered))]
    if not (parts := [part for part in parts if len(part)]):
        return Labels(), np.empty(0, bool)
    rows = np.concatenate([part.rows for part in parts])
    values = np.concatenate([part.values for part in parts])
    return Labels(rows, values), np.arange(len(rows)) >= len(answered)

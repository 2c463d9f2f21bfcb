"""Multiplies many sparse rows by a few columns of weights."""

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.task import Array

_MOST_SINGLY = 5
"""SciPy takes six times as long for two columns at once as for one, and little longer for ten."""


class Lookup:
    def __init__(self, weights: Array) -> None:
        width = weights.shape[1]
        singly = width <= _MOST_SINGLY
        self._pieces = np.hsplit(np.asfortranarray(weights), width) if singly else [weights]

    def sums(self, marks: csr_array) -> Array:
        return np.hstack([marks @ piece for piece in self._pieces])

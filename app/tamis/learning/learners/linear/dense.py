"""A dense block of a training set, with the same products as the n-gram block."""

import numpy as np

from tamis.learning.task import Array
from tamis.learning.threads import bands, in_threads

_PRODUCTS_PER_BAND = 15_000_000


class DenseKernel:
    """Coefficients are (outputs, rows)."""

    def __init__(self, inputs: Array, outputs: int) -> None:
        self._bands = bands(len(inputs), min(inputs.size * outputs // _PRODUCTS_PER_BAND + 1, 8))
        self._inputs = inputs

    def weights(self, coefficients: Array) -> Array:
        parts = in_threads(lambda band: coefficients[:, band] @ self._inputs[band], self._bands)
        return np.sum(parts, axis=0).T

    def scores(self, weights: Array) -> Array:
        return np.hstack(in_threads(lambda band: weights.T @ self._inputs[band].T, self._bands))

"""Which n-grams a head may use, and how much weight each may take.

A few n-grams usually carry most of the signal, so each one's prior variance grows with its
chi-square against the labels. Every fold has its own, lest held-out labels leak into it.
"""

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.ngrams import CHARACTER_COLUMNS
from tamis.learning.learners.linear.inputs import unit_factors
from tamis.learning.learners.linear.lookup import Lookup
from tamis.learning.task import Array
from tamis.learning.threads import bands, in_threads

_MOST_COLUMNS = 100_000
_MOST_WEIGHTS = 1_000_000
_ENTRIES_PER_BAND = 1_000_000
_WORD_VARIANCE = 2.25


class NgramKernel:
    """The n-gram block of a training set. Coefficients are (contrasts × folds, rows)."""

    def __init__(
        self,
        marks: csr_array,
        labels: Array,
        inside: Array,
        classes: int,
        idf: Array,
    ) -> None:
        """`inside` is (folds, rows): 1 where the fold trains on the row."""
        self._factors = unit_factors(marks)
        columns = np.flatnonzero(np.bincount(marks.indices, minlength=marks.shape[1]) >= 2)
        marks = marks[:, columns]
        counts, chi_square = _association(marks, labels, inside)
        most = min(_MOST_COLUMNS, _MOST_WEIGHTS // (classes - 1))
        if len(columns) > most:
            # The least over folds, so that no row's own label can bring its n-gram in.
            merit = ((1 + chi_square) * np.log1p(counts)).min(axis=1)
            kept = np.sort(np.argsort(-merit, kind="stable")[:most])
            columns, marks = columns[kept], marks[:, kept]
            counts, chi_square = counts[kept], chi_square[kept]

        prior = idf[columns] ** 1.5 * np.where(columns < CHARACTER_COLUMNS, 1, _WORD_VARIANCE)
        variance = (1 + chi_square) * (counts >= 2) * prior[:, None].astype(np.float32)
        variance /= (variance * counts).sum(axis=0).clip(min=1) / counts.sum(axis=0).clip(min=1)
        self.columns = columns.astype(np.int32)
        self._variance = np.tile(variance, classes - 1)
        runs = bands(len(labels), marks.nnz // _ENTRIES_PER_BAND + 1)
        self._bands = [(band, marks[band] if len(runs) > 1 else marks) for band in runs]

    def weights(self, coefficients: Array) -> Array:
        scaled = np.multiply(coefficients.T, self._factors, order="C")
        total, *others = in_threads(lambda band: band[1].T @ scaled[band[0]], self._bands)
        for other in others:
            total += other
        total *= self._variance
        return total

    def scores(self, weights: Array) -> Array:
        lookup = Lookup(weights)
        sums = in_threads(lambda band: lookup.sums(band[1]), self._bands)
        return (np.vstack(sums) * self._factors).T


def _association(marks: csr_array, labels: Array, inside: Array) -> tuple[Array, Array]:
    """Per n-gram and fold: the texts that have it, and its chi-square per degree of freedom."""
    counts = np.zeros((marks.shape[1], len(inside)), np.float32)
    squares = np.zeros_like(counts)
    seen = np.flatnonzero(np.bincount(labels))
    for label in seen:
        rows = np.flatnonzero(labels == label)
        share = (inside[:, rows].sum(axis=1) + 0.5) / (inside.sum(axis=1) + len(seen) / 2)
        having = marks[rows].T @ inside[:, rows].T
        counts += having
        squares += having * having / share
    return counts, (squares - counts * counts).clip(min=0) / (counts + 2) / max(1, len(seen) - 1)

"""N-grams as they are stored: two bytes for each, since a round reads those of the whole pool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.ngrams import COLUMNS
from tamis.learning.features.stacked import stretches
from tamis.learning.task import Array

_FIRST_COLUMNS = np.arange(0, COLUMNS, 1 << 16, dtype=np.int32)


@dataclass(frozen=True)
class PackedNgrams:
    """A row is a few runs of columns. The place of its run gives a column's high bits."""

    runs: Array
    """(rows, runs + 1): where each of a row's runs starts, and where the last one ends."""
    low_bits: Array
    counts: Callable[[], Array] | None = None
    """Without it, every count reads as one."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.runs), COLUMNS

    def __getitem__(self, rows: Array | slice) -> csr_array:
        runs = self.runs[rows]
        ranges = stretches(runs[:, 0], runs[:, -1])

        def gathered(array: Array) -> Array:
            return np.concatenate([array[:0], *(array[start:stop] for start, stop in ranges)])

        columns = np.repeat(np.tile(_FIRST_COLUMNS, len(runs)), np.diff(runs).ravel())
        columns |= gathered(self.low_bits)
        starts = np.zeros(len(runs) + 1, np.int32 if len(columns) < 2**31 else np.int64)
        np.cumsum(runs[:, -1] - runs[:, 0], out=starts[1:])
        counts = gathered(self.counts()) if self.counts else np.ones(len(columns), np.float32)
        return csr_array((counts, columns, starts), shape=(len(runs), COLUMNS))


def packed(ngrams: csr_array) -> tuple[Array, Array, Array]:
    """The runs, the low bits and the counts."""
    ngrams = ngrams.sorted_indices()
    firsts = np.arange(ngrams.shape[0])[:, None] * COLUMNS
    keys = np.repeat(firsts, np.diff(ngrams.indptr)) + ngrams.indices
    runs = np.searchsorted(keys, firsts + np.append(_FIRST_COLUMNS, COLUMNS))
    return runs, ngrams.indices.astype(np.uint16), ngrams.data

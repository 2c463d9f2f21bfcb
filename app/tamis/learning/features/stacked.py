"""Arrays that lie in several files, read as one."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse, vstack

from tamis.learning.task import Array, Rows

_NO_ROWS = np.empty(0, np.int64)


class Stacked:
    """Pieces laid end to end. Indexing copies just the rows asked for."""

    def __init__(self, read: Callable[[int, Rows], Any], starts: Array) -> None:
        """Piece i holds rows `starts[i]` to `starts[i + 1]`. `read` gives some, dense or sparse."""
        self._read = read
        self._starts = starts

    @classmethod
    def later(cls, read: Callable[[Rows], Any], rows: Rows) -> Self:
        """Stands for `read(rows)`, but reads only those that are asked for."""
        return cls(lambda _, some: read(rows[some]), np.array([0, len(rows)]))

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._read(0, _NO_ROWS).shape[1:]

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: Array | slice) -> Any:
        rows = np.arange(*index.indices(len(self))) if isinstance(index, slice) else index
        rows = np.asarray(rows)
        groups = by_piece(self._starts, np.flatnonzero(rows) if rows.dtype == bool else rows)
        if not groups:
            return self._read(0, _NO_ROWS)
        joined = _joined([self._read(number, local) for number, _, local in groups])
        places = np.concatenate([places for _, places, _ in groups])
        return joined if (np.diff(places) > 0).all() else joined[np.argsort(places)]


def _joined(pieces: list[Any]) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    return vstack(pieces, format="csr") if issparse(pieces[0]) else np.concatenate(pieces)


def by_piece(starts: Array, rows: Array) -> list[tuple[int, Array, Array]]:
    """For each piece that holds some of `rows`: its number, their places in `rows`, and in it."""
    if len(rows) and not 0 <= rows.min() <= rows.max() < starts[-1]:
        raise IndexError(f"Rows must lie between 0 and {starts[-1] - 1}.")
    order = np.argsort(rows, kind="stable")
    ordered = rows[order]
    cuts = np.searchsorted(ordered, starts)
    return [
        (number, order[low:high], ordered[low:high] - starts[number])
        for number, (low, high) in enumerate(pairwise(cuts))
        if low < high
    ]


def stretches(starts: Array, stops: Array) -> list[tuple[int, int]]:
    """Joins the ranges that follow each other, so that neighbouring rows are read in one go."""
    opens, closes = np.ones((2, len(starts)), bool)
    opens[1:] = closes[:-1] = starts[1:] != stops[:-1]
    return list(zip(starts[opens].tolist(), stops[closes].tolist(), strict=True))

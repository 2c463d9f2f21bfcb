"""Finds the candidates farthest from their nearest member of a set, without measuring all pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import stored_chunks, top
from tamis.learning.task import Array, Rows

_FIRST_BLOCK = 16
_LARGEST_BLOCK = 1024


class Farthest:
    """The distance to some of the members bounds the distance to the nearest of them all.

    So members are measured a block at a time, and a candidate is dropped as soon as its bound
    falls below the leaders'. Most are dropped within the first blocks. The result is exact.
    """

    def __init__(
        self, query: Query, read: Callable[[Rows], Any], nearest: Callable[[Any, Any], Array]
    ) -> None:
        """`nearest` gives, for each of the first vectors, the distance to the closest second."""
        self.bounds = np.full(len(query.candidates), np.inf)
        self._blocks_seen = np.zeros(len(query.candidates), np.int32)
        self._blocks: list[Any] = []
        self._query, self._read, self._nearest = query, read, nearest

    def add(self, members: Rows) -> None:
        length = _FIRST_BLOCK if not self._blocks else _LARGEST_BLOCK
        while len(members):
            self._blocks.append(self._read(members[:length]))
            members, length = members[length:], min(2 * length, _LARGEST_BLOCK)

    def leaders(self, count: int) -> Array:
        """The positions of the farthest candidates, best first. Their `bounds` are exact."""
        leaders = np.sort(top(self.bounds, count))
        self._tighten(leaders, -np.inf)
        unsure = (self._blocks_seen < len(self._blocks)) & (
            self.bounds >= self.bounds[leaders].min()
        )
        distances = self.bounds[leaders]
        for positions in stored_chunks(self._query, np.flatnonzero(unsure)):
            survivors = self._tighten(positions, distances.min())
            distances = np.sort(np.concatenate([distances, self.bounds[survivors]]))[-count:]
        return top(np.where(self._blocks_seen == len(self._blocks), self.bounds, -np.inf), count)

    def _tighten(self, positions: Array, floor: float) -> Array:
        """Returns the positions that stayed at or above the floor through every block."""
        positions = positions[self.bounds[positions] >= floor]
        if not len(positions):
            return positions
        vectors = self._read(self._query.candidates[positions])
        bounds, seen = self.bounds[positions], self._blocks_seen[positions]
        for number in range(seen.min(), len(self._blocks)):
            due = np.flatnonzero((seen == number) & (bounds >= floor))
            if len(due):
                part = vectors if len(due) == len(positions) else vectors[due]
                bounds[due] = np.minimum(bounds[due], self._nearest(part, self._blocks[number]))
                seen[due] += 1
        self.bounds[positions], self._blocks_seen[positions] = bounds, seen
        return positions[bounds >= floor]

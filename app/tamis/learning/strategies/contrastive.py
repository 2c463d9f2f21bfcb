"""CAL: picks items predicted unlike their labelled neighbours (Margatina et al., 2021)."""

from collections.abc import Iterator

import numpy as np

from tamis.learning.strategies.geometry import squared_norms
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, predictions, stored_chunks, top
from tamis.learning.strategies.uncertainty import entropy_of, safe_log
from tamis.learning.task import Array

_PAIRS_PER_CHUNK = 2**18
_WAVES = 16
_ROUNDING = 1e-4


class Divergences:
    """Mean KL(q ‖ p) from a candidate's prediction p to those of its nearest labelled items.

    KL(q ‖ p) = −H(q) − q·ln p is linear in the terms (q, H(q)), so those are averaged first.
    """

    def __init__(self, query: Query, neighbours: int) -> None:
        labelled = query.evidence.answered.rows
        self._query, self._neighbours = query, min(neighbours, len(labelled))
        members = query.pool.embedding(labelled)
        self._weights, self._offsets = np.ascontiguousarray(-2 * members.T), squared_norms(members)
        self._terms = _terms(query.predict(labelled).probabilities)
        logs = safe_log(np.concatenate([part.probabilities for part in predictions(query)]))
        self._factors = -np.column_stack([logs, np.ones(len(logs))]).astype(np.float32)

    def of(self, positions: Array) -> Array:
        distances = self._query.pool.embedding(self._query.candidates[positions]) @ self._weights
        distances += self._offsets
        means = self._terms[_smallest(distances, self._neighbours).T].mean(axis=0)
        return np.einsum("ik,ik->i", means, self._factors[positions])

    def bounds(self) -> Array:
        """The most that each candidate could score. KL is convex in q, so extremes suffice."""
        q, count = self._terms[:, :-1], self._neighbours
        if q.shape[1] == 2:
            ordered = self._terms[np.argsort(q[:, 0])]
            extremes = [ordered[np.arange(count) - high].mean(axis=0) for high in range(count + 1)]
        else:
            least = q.min(axis=0)
            extremes = list(_terms(least + (1 - least.sum()) * np.eye(len(least))))
        bounds = np.full(len(self._factors), -np.inf, np.float32)
        for extreme in extremes:
            np.maximum(bounds, self._factors @ extreme, out=bounds)
        return bounds + _ROUNDING


def _terms(probabilities: Array) -> Array:
    return np.column_stack([probabilities, entropy_of(probabilities)]).astype(np.float32)


def _smallest(distances: Array, count: int) -> Array:
    """The columns of each row's smallest entries. Several times as fast as `argpartition`."""
    limits = np.partition(distances, count - 1, axis=1)[:, count - 1 : count]
    near = distances <= limits
    found = np.flatnonzero(near)
    if len(found) > count * len(distances):
        tied = np.flatnonzero(np.bincount(found // distances.shape[1]) > count)
        near[tied] = False
        near[tied[:, None], np.argsort(distances[tied], kind="stable")[:, :count]] = True
        found = np.flatnonzero(near)
    return (found % distances.shape[1]).reshape(-1, count)


def select(query: Query, neighbours: int) -> Iterator[int]:
    """Finds neighbours in order of falling bound, and only until the batch is certain."""
    divergences = Divergences(query, neighbours)
    bounds = divergences.bounds()
    length = min(CHUNK, max(128, _PAIRS_PER_CHUNK // len(query.evidence.answered)))
    waves = np.array_split(np.argsort(-bounds), min(_WAVES, len(bounds)))
    ceilings = [*(bounds[wave[0]] for wave in waves[1:]), -np.inf]
    scores = np.full(len(bounds), -np.inf, np.float32)
    for wave, ceiling in zip(waves, ceilings, strict=True):
        for positions in stored_chunks(query, wave, length):
            scores[positions] = divergences.of(positions)
        certain = np.flatnonzero(scores > ceiling)
        yield from query.candidates[certain[top(scores[certain], query.size)]]
        scores[certain] = -np.inf

"""Batches that cover the pool: greedy (Sener & Savarese, 2018), sampled (Bachem et al., 2018)."""

from collections.abc import Iterator

import numpy as np

from tamis.learning.strategies.farthest import Farthest
from tamis.learning.strategies.geometry import directions, mean_of, squared_norms, unit
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, scan
from tamis.learning.task import Array, Rows

_LEADERS = 256


def _nearest_euclidean(vectors: Array, members: Array) -> Array:
    products = members @ vectors.T
    products -= squared_norms(members)[:, None] / 2
    return squared_norms(vectors) - 2 * products.max(axis=0)


def _nearest_cosine(vectors: Array, members: Array) -> Array:
    norms = np.sqrt(squared_norms(vectors))
    return 1 - (unit(members) @ vectors.T).max(axis=0) / np.where(norms > 0, norms, 1)


def greedy(query: Query, metric: str) -> Iterator[int]:
    nearest = _nearest_cosine if metric == "cosine" else _nearest_euclidean
    farthest = Farthest(query, query.pool.embedding, nearest)
    farthest.add(query.evidence.answered.rows)
    left = len(query.candidates)
    while left:
        leaders = np.sort(farthest.leaders(min(max(_LEADERS, query.batch), left)))
        vectors = query.pool.embedding(query.candidates[leaders])
        distances = farthest.bounds[leaders]
        # Nothing outside beats the last leader, so whoever stays above it is the true farthest.
        floor = distances.min()
        last_tie = np.flatnonzero(distances == floor)[-1]
        picks = []
        while (distances[pick := distances.argmax()], -pick) >= (floor, -last_tie):
            picks.append(leaders[pick])
            yield query.candidates[leaders[pick]]
            distances = np.minimum(distances, nearest(vectors, vectors[[pick]]))
            distances[pick] = -np.inf
        farthest.bounds[picks] = -np.inf
        farthest.add(query.candidates[picks])
        left -= len(picks)


def lightweight_chances(query: Query, angle: bool) -> Array:
    if angle:
        mean = unit(mean_of(query, lambda rows: directions(query, rows), query.candidates)[None])
        cosines = scan(query, lambda rows: directions(query, rows) @ mean[0])
        squares = np.arccos(cosines.clip(-1, 1)) ** 2
    else:
        mean = mean_of(query, query.pool.embedding, query.candidates)
        squares = scan(query, lambda rows: squared_norms(query.pool.embedding(rows) - mean))
    chances = 1 / len(squares) + squares / (squares.sum(dtype=np.float64) or 1)
    return chances / chances.sum()


def lightweight(query: Query, angle: bool) -> Rows:
    chances = lightweight_chances(query, angle)
    return best(query, np.log(chances) + query.rng.gumbel(size=len(chances)))

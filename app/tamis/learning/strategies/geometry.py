"""Distances and draws that several strategies share."""

from collections.abc import Callable, Iterator

import numpy as np

from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, chunks, scan
from tamis.learning.task import Array, Rows

_PROPOSALS = 128


def squared_norms(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)


def unit(vectors: Array) -> Array:
    """Zero vectors stay zero."""
    norms = np.sqrt(squared_norms(vectors))
    return vectors / np.where(norms > 0, norms, 1)[:, None]


def squared_distances(first: Array, second: Array) -> Array:
    squares = first @ (-2 * second.T)
    squares += squared_norms(first)[:, None]
    squares += squared_norms(second)
    return np.maximum(squares, 0, out=squares)


def directions(query: Query, rows: Rows) -> Array:
    return unit(query.pool.embedding(rows))


def all_directions(query: Query) -> Array:
    return scan(query, lambda rows: directions(query, rows))


def mean_of(query: Query, read: Callable[[Rows], Array], rows: Rows) -> Array:
    """The mean of the dense or sparse vectors of `rows`."""
    total = sum(
        np.asarray(read(chunk).sum(axis=0), np.float64) for chunk in chunks(query, np.sort(rows))
    )
    return np.asarray(total / len(rows), np.float32)


def spread_out(
    first: int,
    bounds: Array,
    read: Callable[[Array], Array],
    distances: Callable[[Array, Array], Array],
    rng: np.random.Generator,
) -> Iterator[int]:
    """k-means++ seeding: draws positions in proportion to squared distance from the nearest drawn.

    `bounds` holds an upper bound of each squared distance, and `distances` gives the true ones
    between vectors from `read`. Proposing by the bound and accepting with the chance true / bound
    is an exact draw, and measures a few hundred items instead of all of them.
    """
    bounds = bounds.astype(np.float64)
    bounds[first] = 0
    drawn, members = [first], read(np.array([first]))
    yield first
    count = _PROPOSALS
    while (cumulative := np.cumsum(bounds))[-1] > 0:
        proposed = np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right")
        hurdles = rng.random(count) * bounds[proposed]
        vectors = read(proposed)
        true = np.minimum(distances(vectors, members).min(axis=1), bounds[proposed])
        turn, accepted = 0, []
        while len(passing := np.flatnonzero(true[turn:] > hurdles[turn:])):
            turn += int(passing[0])
            accepted.append(turn)
            drawn.append(int(proposed[turn]))
            yield drawn[-1]
            true = np.minimum(true, distances(vectors, vectors[[turn]])[:, 0])
            true[proposed == drawn[-1]] = 0
        bounds[proposed] = true
        members = np.concatenate([members, vectors[accepted]])
        count = _PROPOSALS if accepted else min(2 * count, 4 * CHUNK)
    # All that is left coincides with something drawn.
    yield from np.delete(np.arange(len(bounds)), drawn).tolist()


def seeds(vectors: Array, rng: np.random.Generator) -> Iterator[int]:
    """k-means++ seeding from a random first position."""
    first = int(rng.integers(len(vectors)))
    bounds = squared_distances(vectors, vectors[[first]])[:, 0]
    return spread_out(first, bounds, vectors.__getitem__, squared_distances, rng)

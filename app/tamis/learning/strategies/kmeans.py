"""k-means, as the clustering strategies use it."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.strategies.geometry import seeds, squared_distances, squared_norms
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, chunks, in_turn, top
from tamis.learning.task import Array

_MOST_ITERATIONS = 100
_SETTLED = 0.01
"""Iterating stops once no more than this share of items changes cluster."""


def assign(vectors: Array, centres: Array) -> Array:
    offsets = squared_norms(centres) / 2
    blocks = np.split(vectors, range(CHUNK, len(vectors), CHUNK))
    return np.concatenate([(block @ centres.T - offsets).argmax(axis=1) for block in blocks])


def _shares(clusters: Array) -> csr_array:
    """(clusters, items): multiplying by it averages within each cluster that has items."""
    _, index, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return csr_array(((1 / sizes[index]).astype(np.float32), (index, np.arange(len(index)))))


def centres_of(vectors: Array, clusters: Array) -> Array:
    return _shares(clusters) @ vectors


def cluster(query: Query, vectors: Array, count: int) -> Array:
    """The cluster of each vector, by Lloyd's algorithm. Some clusters may stay empty."""
    centres = vectors[list(islice(seeds(vectors, query.rng), count))]
    clusters = assign(vectors, centres)
    for iteration in range(_MOST_ITERATIONS):
        query.progress(iteration / _MOST_ITERATIONS, "Clustering items")
        centres[np.unique(clusters)] = centres_of(vectors, clusters)
        before, clusters = clusters, assign(vectors, centres)
        if np.mean(before != clusters) <= _SETTLED:
            break
    return clusters


def members_of(clusters: Array) -> list[Array]:
    """The positions in each cluster that has any."""
    order = np.argsort(clusters, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)


def representatives(query: Query, vectors: Array, count: int) -> Iterator[int]:
    """The position nearest to each of `count` centres, then the second nearest, and so on."""
    rankings = []
    # Largest cluster first, as people may answer only the head of a queue.
    for members in sorted(members_of(cluster(query, vectors, count)), key=len, reverse=True):
        offsets = vectors[members] - vectors[members].mean(axis=0)
        rankings.append(members[top(-squared_norms(offsets), query.size)])
    return in_turn(rankings)


def silhouettes(query: Query, vectors: Array, clusterings: Sequence[Array]) -> Array:
    """The mean silhouette of each clustering, all from one pass over the distances."""
    shares = [_shares(clusters).toarray() for clusters in clusterings]
    stacked = np.concatenate(shares).T
    means = np.concatenate(
        [
            np.sqrt(squared_distances(vectors[block], vectors)) @ stacked
            for block in chunks(query, np.arange(len(vectors)), 256)
        ]
    )
    parts = np.split(means, np.cumsum([len(share) for share in shares])[:-1], axis=1)
    return np.array([_silhouette(*pair) for pair in zip(parts, clusterings, strict=True)])


def _silhouette(mean_distances: Array, clusters: Array) -> float:
    _, index, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return -1.0
    own, size = (np.arange(len(index)), index), sizes[index]
    within = mean_distances[own] * size / np.maximum(size - 1, 1)
    mean_distances[own] = np.inf
    between = mean_distances.min(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return float(np.where(size > 1, scores, 0).mean())

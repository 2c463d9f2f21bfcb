"""Cycles through a few clusters that are found once and then kept (Kohl et al., 2024)."""

from collections.abc import Iterator

import numpy as np

from tamis.learning.strategies.geometry import directions, squared_distances
from tamis.learning.strategies.kmeans import centres_of, cluster, members_of, silhouettes
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import in_turn, scan, scan_predictions, top
from tamis.learning.strategies.uncertainty import confidence_of
from tamis.learning.task import Array

_SAMPLE = 10_000


def _centres(query: Query) -> Array:
    """Memory holds which sampled ids share a cluster, which outlasts a change of encoder."""
    memory = query.memory
    rows = query.pool.rows_of(memory.get("topic_ids", np.empty(0, np.int64)))
    known = rows >= 0
    size = min(len(query.candidates), _SAMPLE)
    # Encoding is progressive: clusters found on the first few items must not stay for good.
    if 2 * known.sum() > size:
        return centres_of(directions(query, rows[known]), memory["topics"][known])
    rows = np.sort(query.rng.choice(query.candidates, size, replace=False))
    vectors = directions(query, rows)
    counts = range(2, max(10, 2 * len(query.task.labels)))
    clusterings = [cluster(query, vectors, count) for count in counts]
    clusters = clusterings[silhouettes(query, vectors, clusterings).argmax()]
    memory["topic_ids"], memory["topics"] = query.pool.ids[rows], clusters
    return centres_of(vectors, clusters)


def _placed(query: Query) -> tuple[Array, Array]:
    """Each candidate's cluster, and its squared distance from that cluster's centre."""
    centres = _centres(query)
    squares = scan(query, lambda rows: squared_distances(directions(query, rows), centres))
    return squares.argmin(axis=1), squares.min(axis=1)


def _cycle(query: Query, clusters: Array, scores: Array) -> Iterator[int]:
    rankings = [
        query.candidates[members[top(scores[members], query.size)]]
        for members in members_of(clusters)
    ]
    # People may answer only the head of a queue, so the first cluster moves on with the answers.
    return in_turn(rankings, len(query.evidence.answered))


def kmeans_centroids(query: Query, farthest: bool) -> Iterator[int]:
    clusters, distances = _placed(query)
    return _cycle(query, clusters, distances if farthest else -distances)


def representative_lc(query: Query, aggregation: Aggregation) -> Iterator[int]:
    clusters, _ = _placed(query)
    return _cycle(query, clusters, -scan_predictions(query, confidence_of, aggregation))

"""Picks one item from each of as many clusters as the batch has places."""

from collections.abc import Iterator

import numpy as np

from tamis.learning.strategies.geometry import all_directions, directions, squared_distances, unit
from tamis.learning.strategies.kmeans import cluster, members_of, representatives
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import NETWORK_CHUNK, in_turn, scan, top
from tamis.learning.task import Array, Rows

_MOST_TYPICAL_CLUSTERS = 500


def _texts(query: Query, rows: Rows) -> list[str]:
    return [passage.text for passage in query.pool.passages(rows)]


def embedding_kmeans(query: Query) -> Iterator[int]:
    picks = representatives(query, all_directions(query), query.batch)
    return (query.candidates[pick] for pick in picks)


def surprisal_vectors(query: Query) -> Array:
    surprisal = query.language_models.surprisal
    assert surprisal is not None
    # One seed for all rounds, so that cached vectors stay valid.
    seed = int(query.memory.setdefault("surprisal_seed", query.rng.integers(2**31, size=1))[0])
    vectors = scan(query, lambda rows: surprisal(_texts(query, rows), seed), NETWORK_CHUNK)
    return unit(vectors.astype(np.float32))


def alps(query: Query) -> Iterator[int]:
    picks = representatives(query, surprisal_vectors(query), query.batch)
    return (query.candidates[pick] for pick in picks)


def genai_difficulty(query: Query) -> Iterator[int]:
    difficulty = query.language_models.difficulty
    assert difficulty is not None
    levels = scan(query, lambda rows: difficulty(_texts(query, rows)), 32)
    places = query.batch
    for level in np.unique(levels)[::-1]:
        rows = query.candidates[levels == level]
        if 0 < places < len(rows):
            rows = rows[list(representatives(query, directions(query, rows), places))]
        yield from rows
        places -= len(rows)


def typicality(vectors: Array, neighbours: int) -> Array:
    """Minus each vector's mean distance to its nearest others."""
    count = min(neighbours + 1, len(vectors))
    means = []
    for block in np.split(vectors, range(256, len(vectors), 256)):
        nearest = np.partition(squared_distances(block, vectors), count - 1, axis=1)[:, :count]
        means.append(np.sqrt(np.sort(nearest, axis=1)[:, 1:]).sum(axis=1) / max(count - 1, 1))
    return -np.concatenate(means)


def typiclust(query: Query, neighbours: int) -> Iterator[int]:
    labelled = query.evidence.answered.rows[-len(query.candidates) :]
    vectors = np.concatenate([all_directions(query), directions(query, labelled)])
    count = min(len(labelled) + query.batch, max(_MOST_TYPICAL_CLUSTERS, query.batch))
    rankings = []
    for members in members_of(cluster(query, vectors, count)):
        free = members < len(query.candidates)
        order = top(typicality(vectors[members], neighbours)[free], query.size)
        rankings.append((int((~free).sum()), -len(members), query.candidates[members[free][order]]))
    rankings.sort(key=lambda entry: entry[:2])
    return in_turn([rows for _, _, rows in rankings])

"""AnchorAL: the model reads only items near a few labelled ones (Lesci & Vlachos, 2024)."""

from dataclasses import replace
from itertools import islice

import numpy as np

from tamis.learning.strategies.geometry import directions, seeds
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, stored_chunks, top
from tamis.learning.strategies.uncertainty import entropy
from tamis.learning.task import Array, Rows


def _anchors(query: Query, per_class: int) -> Array:
    answered = query.evidence.answered
    chosen = []
    for label in np.unique(answered.values):
        members = directions(query, answered.rows[answered.values == label])
        chosen.append(members[list(islice(seeds(members, query.rng), per_class))])
    return np.concatenate(chosen)


def _nearest(query: Query, anchors: Array, count: int) -> tuple[Array, Array]:
    """Each anchor's nearest candidates, as positions, and their cosines; nearest first."""
    positions = np.empty((len(anchors), 0), np.int64)
    cosines = np.empty((len(anchors), 0), np.float32)
    for chunk in stored_chunks(query, np.arange(len(query.candidates)), 4 * CHUNK):
        found = anchors @ directions(query, query.candidates[chunk]).T
        cosines = np.hstack([cosines, found])
        positions = np.hstack([positions, np.broadcast_to(chunk, found.shape)])
        kept = np.array([top(row, count) for row in cosines])
        positions = np.take_along_axis(positions, kept, axis=1)
        cosines = np.take_along_axis(cosines, kept, axis=1)
    return positions, cosines


def subpool_of(query: Query, anchors: int, neighbours: int, subpool: int) -> Rows:
    positions, cosines = _nearest(query, _anchors(query, anchors), max(neighbours, query.batch))
    while len(np.unique(positions[:, :neighbours])) < query.batch:
        neighbours *= 2
    fetched, index = np.unique(positions[:, :neighbours].ravel(), return_inverse=True)
    means = np.bincount(index, cosines[:, :neighbours].ravel()) / np.bincount(index)
    return query.candidates[np.sort(fetched[top(means, max(subpool, query.batch))])]


def select(query: Query, anchors: int, neighbours: int, subpool: int) -> Rows:
    rows = subpool_of(query, anchors, neighbours, subpool)
    return entropy(replace(query, candidates=rows), "max")

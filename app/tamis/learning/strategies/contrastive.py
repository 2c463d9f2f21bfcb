"""CAL: picks items predicted unlike their labelled neighbours (Margatina et al., 2021)."""

import numpy as np

from tamis.learning.strategies.geometry import squared_norms
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, best, predictions, scan
from tamis.learning.strategies.uncertainty import entropy_of, safe_log
from tamis.learning.task import Array, Rows

_PAIRS_PER_CHUNK = 2**18


def divergences(query: Query, neighbours: int) -> Array:
    """Each candidate's mean KL divergence from its nearest labelled items."""
    labelled = query.evidence.answered.rows
    neighbours = min(neighbours, len(labelled))
    members = query.pool.embedding(labelled)
    weights, offsets = np.ascontiguousarray(-2 * members.T), squared_norms(members)
    theirs = query.predict(labelled).probabilities
    # KL(q ‖ p) = −H(q) − q·ln p is linear in (q, H(q)), so those are averaged first.
    terms = np.column_stack([theirs, entropy_of(theirs)]).astype(np.float32)

    def neighbourhood(rows: Rows) -> Array:
        distances = query.pool.embedding(rows) @ weights
        distances += offsets
        return terms[_smallest(distances, neighbours)].mean(axis=1)

    means = scan(query, neighbourhood, min(CHUNK, max(128, _PAIRS_PER_CHUNK // len(labelled))))
    logs = safe_log(np.concatenate([part.probabilities for part in predictions(query)]))
    return -means[:, -1] - np.einsum("ik,ik->i", means[:, :-1], logs)


def _smallest(distances: Array, count: int) -> Array:
    """The columns of each row's smallest entries. Twice as fast as `argpartition`."""
    limits = np.partition(distances, count - 1, axis=1)[:, count - 1 : count]
    near = distances <= limits
    found = np.flatnonzero(near)
    if len(found) > count * len(distances):
        tied = np.flatnonzero(np.bincount(found // distances.shape[1]) > count)
        near[tied] = False
        near[tied[:, None], np.argsort(distances[tied], kind="stable")[:, :count]] = True
        found = np.flatnonzero(near)
    return (found % distances.shape[1]).reshape(-1, count)


def select(query: Query, neighbours: int) -> Rows:
    return best(query, divergences(query, neighbours))

"""Scoring candidates a chunk at a time, and keeping the best."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tamis.learning.model import Prediction
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.task import Array, Rows

CHUNK = 2048
"""Few enough embeddings to stay in the processor's cache."""
NETWORK_CHUNK = 512


def chunks(query: Query, rows: Rows, length: int = CHUNK) -> Iterator[Rows]:
    """Reports progress as it goes, which is also what lets a round be cancelled."""
    for start in range(0, len(rows), length):
        query.progress(start / len(rows), "Ranking items")
        yield rows[start : start + length]


def stored_chunks(query: Query, positions: Array, length: int = CHUNK) -> Iterator[Array]:
    """Chunks of positions among the candidates, in the pool's order: each opens few files."""
    return chunks(query, positions[np.argsort(query.candidates[positions], kind="stable")], length)


def scan(query: Query, score: Callable[[Rows], Array], length: int = CHUNK) -> Array:
    """A score, or a vector, for each candidate."""
    result = None
    for positions in stored_chunks(query, np.arange(len(query.candidates)), length):
        part = score(query.candidates[positions])
        if result is None:
            result = np.empty((len(query.candidates), *part.shape[1:]), part.dtype)
        result[positions] = part
    assert result is not None
    return result


def predictions(query: Query) -> Iterator[Prediction]:
    """The prediction for the candidates, a chunk at a time."""
    length = NETWORK_CHUNK if query.deep else 32_768
    return map(query.predict, chunks(query, query.candidates, length))


def top(scores: Array, count: int) -> Array:
    """The positions of the highest scores, best first. Ties go to the earliest, NaN last."""
    cost = -scores.astype(np.float64)
    cost[np.isnan(cost)] = np.inf
    if count >= len(cost):
        return np.argsort(cost, kind="stable")
    limit = np.partition(cost, count - 1)[count - 1]
    better = np.flatnonzero(cost < limit)
    tied = np.flatnonzero(cost == limit)[: count - len(better)]
    return np.concatenate([better[np.argsort(cost[better], kind="stable")], tied])


def best(query: Query, scores: Array) -> Rows:
    return query.candidates[top(scores, query.size)]


def in_turn(rankings: Sequence[Array], first: int = 0) -> Iterator[int]:
    """Cycles through the rankings, taking the best unused entry of each."""
    used: set[int] = set()
    turns = deque(iter(ranking.tolist()) for ranking in rankings)
    turns.rotate(-first)
    while turns:
        ranking = turns.popleft()
        entry = next((entry for entry in ranking if entry not in used), None)
        if entry is not None:
            used.add(entry)
            turns.append(ranking)
            yield entry


def per_item(word_starts: Array | None, scores: Array, aggregation: Aggregation) -> Array:
    """Turns a score per word into one per item; NaN, which ranks last, if it has no words."""
    if word_starts is None:
        return scores
    lengths = np.diff(word_starts)
    result = np.full((len(lengths), *scores.shape[1:]), np.nan)
    worded = lengths > 0
    starts, lengths = word_starts[:-1][worded], lengths[worded]
    if aggregation in ("min", "max"):
        extreme = np.minimum if aggregation == "min" else np.maximum
        result[worded] = extreme.reduceat(scores, starts)
        return result
    divisor = 1 if aggregation == "sum" else lengths.reshape(-1, *[1] * (scores.ndim - 1))
    values = np.add.reduceat(scores, starts, dtype=np.float64) / divisor
    if aggregation == "std":
        squares = np.square(scores - np.repeat(values, lengths, axis=0))
        values = np.sqrt(np.add.reduceat(squares, starts) / divisor)
    result[worded] = values
    return result


def scan_predictions(
    query: Query, measure: Callable[[Array], Array], aggregation: Aggregation
) -> Array:
    """A measure of each candidate's probabilities, aggregated over its words if it has any."""
    return np.concatenate(
        [per_item(p.word_starts, measure(p.probabilities), aggregation) for p in predictions(query)]
    )

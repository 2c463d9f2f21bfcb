"""Scoring candidates a chunk at a time, and keeping the best."""

from collections.abc import Callable, Iterator

import numpy as np

from tamis.learning.model import Prediction
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.task import Array, Rows

CHUNK = 8192


def chunks(query: Query, rows: Rows, length: int = CHUNK) -> Iterator[Rows]:
    """Reports progress as it goes, which is also what lets a round be cancelled."""
    for start in range(0, len(rows), length):
        query.progress(start / len(rows), "Ranking items")
        yield rows[start : start + length]


def scan(query: Query, score: Callable[[Rows], Array]) -> Array:
    """One score for each candidate."""
    return np.concatenate([score(rows) for rows in chunks(query, query.candidates)])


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


def per_item(prediction: Prediction, scores: Array, aggregation: Aggregation) -> Array:
    """Turns a score per word into one per item; NaN, which ranks last, if it has no words."""
    if prediction.word_starts is None:
        return scores
    lengths = np.diff(prediction.word_starts)
    result = np.full((len(lengths), *scores.shape[1:]), np.nan)
    worded = lengths > 0
    starts, lengths = prediction.word_starts[:-1][worded], lengths[worded]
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

    def score(rows: Rows) -> Array:
        prediction = query.predict(rows)
        return per_item(prediction, measure(prediction.probabilities), aggregation)

    return scan(query, score)

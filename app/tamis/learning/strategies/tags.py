"""Picks by the tags that the model predicts (Kohl et al., 2024)."""

from collections.abc import Iterator

from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, in_turn, scan_predictions
from tamis.learning.task import Array, Rows


def is_tagged(probabilities: Array) -> Array:
    return (probabilities.argmax(axis=1) > 0).astype(float)


def tag_count(query: Query, aggregation: Aggregation) -> Rows:
    return best(query, scan_predictions(query, is_tagged, aggregation))


def round_robin_label(query: Query, aggregation: Aggregation) -> Iterator[int]:
    by_tag = scan_predictions(query, lambda probabilities: probabilities[:, 1:], aggregation)
    # People may answer only the head of a queue, so the first tag moves on with the answers.
    return in_turn([best(query, scores) for scores in by_tag.T], len(query.evidence.answered))

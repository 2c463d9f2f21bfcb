"""The baseline that every other strategy must beat."""

from tamis.learning.strategies.query import Query
from tamis.learning.task import Rows


def select(query: Query) -> Rows:
    size = min(query.size, len(query.candidates))
    return query.rng.choice(query.candidates, size, replace=False)

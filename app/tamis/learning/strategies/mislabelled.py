"""Serves the items whose given label a reviewer is most likely to change."""

from typing import Protocol, runtime_checkable

import numpy as np

from tamis.learning.features.pool import Pool
from tamis.learning.strategies.query import Query
from tamis.learning.task import Array, Rows


@runtime_checkable
class GivesLabelErrors(Protocol):
    def chance_wrong(self, pool: Pool, rows: Rows, given: Array) -> Array:
        """For each row, the chance that a reviewer would change its given label."""


def select(query: Query) -> Rows:
    given = np.full(len(query.pool), -1)
    given[query.evidence.given.rows] = query.evidence.given.values
    rows, given = query.candidates, given[query.candidates]
    probabilities = query.predict(rows).probabilities
    top = np.sort(probabilities, axis=1)
    worth = (1 - top[:, -1] + top[:, -2]) / 2
    has = given >= 0
    if isinstance(query.model, GivesLabelErrors):
        worth[has] = query.model.chance_wrong(query.pool, rows[has], given[has])
    else:
        worth[has] = 1 - probabilities[has, given[has]]
    return rows[np.argsort(-worth, kind="stable")[: query.size]]

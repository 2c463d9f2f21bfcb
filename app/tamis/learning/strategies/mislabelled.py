"""Serves the items whose given label a reviewer is most likely to change."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np
from scipy.special import logit

from tamis.learning.features.pool import Pool
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, scan
from tamis.learning.strategies.uncertainty import breaking_ties
from tamis.learning.task import Array, Rows

_CURIOSITY = 2.0
"""The log-odds added to the flags of a given label that nobody has reviewed yet."""


@runtime_checkable
class GivesLabelErrors(Protocol):
    def chance_wrong(self, pool: Pool, rows: Rows, given: Array) -> Array:
        """For each row, the chance that a reviewer would change its given label."""


def select(query: Query) -> Rows:
    """Items with no given label are ranked by breaking ties, and get their share of the batch."""
    given = np.full(len(query.pool), -1)
    given[query.evidence.given.rows] = query.evidence.given.values
    has_given = given[query.candidates] >= 0
    labelled, blank = query.candidates[has_given], query.candidates[~has_given]
    rankings = []
    if len(labelled):
        rankings.append((_suspects(replace(query, candidates=labelled), given), len(labelled)))
    if len(blank):
        rankings.append((breaking_ties(replace(query, candidates=blank), "min"), len(blank)))
    # The random start gives a small group its share even of batches that are seldom finished.
    start = query.rng.random()
    turns = [
        (np.arange(len(rows)) + phase) / count
        for (rows, count), phase in zip(rankings, (start, 1 - start), strict=False)
    ]
    order = np.argsort(np.concatenate(turns), kind="stable")[: query.size]
    return np.concatenate([rows for rows, _ in rankings])[order]


def _suspects(query: Query, given: Array) -> Rows:
    model, answered, classes = query.model, query.evidence.answered, len(query.task.labels)
    reviewed = answered.take(given[answered.rows] >= 0)
    before = given[reviewed.rows]
    reviews = np.bincount(before, minlength=classes)
    shift = _CURIOSITY / np.sqrt(1 + reviews)
    if isinstance(model, GivesLabelErrors):
        chances = model.chance_wrong(query.pool, query.candidates, given[query.candidates])
    else:
        chances = scan(
            query,
            lambda rows: 1 - query.predict(rows).probabilities[np.arange(len(rows)), given[rows]],
        )
        # Such a model knows nothing of reviews, so each label's record is counted here.
        changed = np.bincount(before, reviewed.values != before, classes)
        shift += logit((changed + 2) / (reviews + 4))
    return best(query, logit(chances.clip(0, 1)) + shift[given[query.candidates]])

from dataclasses import replace

import numpy as np

from tamis.learning.strategies import mislabelled
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.uncertainty import breaking_ties
from tamis.learning.task import Evidence
from tests.learning.learners.classified import fit, labels_of, pool_of, predict, task_of

TASK = task_of(2, "moderation")
KEYWORD = np.arange(600) % 2
POOL = pool_of(KEYWORD)


def query_for(size, **evidence):
    model, known = fit(TASK, POOL, **evidence), Evidence(**evidence)
    candidates = np.setdiff1d(np.arange(600), known.answered.rows)
    return Query(TASK, POOL, known, candidates, size, np.random.default_rng(0), model)


def flipped(rows):
    given = KEYWORD.copy()
    given[rows] ^= 1
    return given


def test_wrong_labels_come_first_with_any_model():
    query = query_for(10, given=labels_of(flipped(range(20, 30))))
    plain = replace(query, model=None, pool_prediction=predict(query.model, POOL))
    assert set(mislabelled.select(query)) == set(mislabelled.select(plain)) == set(range(20, 30))


def test_reviews_teach_which_flags_are_real():
    given = flipped(range(80))
    for real in (0, 1):
        truth = np.where(given == real, KEYWORD, given)
        query = query_for(25, given=labels_of(given), answered=labels_of(truth, range(20)))
        plain = replace(query, model=None, pool_prediction=predict(query.model, POOL))
        for picks in map(mislabelled.select, (query, plain)):
            assert (truth != given)[picks].mean() > 0.9


def test_with_no_given_labels_it_breaks_ties():
    query = query_for(10, answered=labels_of(KEYWORD, range(6)))
    assert np.array_equal(mislabelled.select(query), breaking_ties(query, "min"))


def test_items_with_no_given_label_get_their_share():
    picks = mislabelled.select(query_for(20, given=labels_of(flipped(range(30)), range(450))))
    assert (picks >= 450).sum() == 5
    assert (picks < 30).sum() == 15

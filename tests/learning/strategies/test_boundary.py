from dataclasses import replace

import numpy as np

from tamis.learning.learners.linear.decision import Decision
from tamis.learning.model import Prediction
from tamis.learning.strategies import boundary
from tamis.learning.strategies.query import Query
from tamis.learning.task import Evidence
from tests.learning.learners.classified import fit, labels_of, pool_of, task_of


def test_it_picks_at_the_threshold_of_the_model_or_else_at_one_half():
    truth = np.arange(11) % 2
    task, pool = task_of(2), pool_of(truth)
    chance = np.linspace(0, 1, 11)
    prediction = Prediction(truth, chance, np.column_stack([1 - chance, chance]))
    query = Query(
        task, pool, Evidence(), np.arange(11), 1, np.random.default_rng(0), None, prediction
    )
    assert boundary.select(query).tolist() == [5]

    favours_second = Decision(thresholds=np.array([0.8, 0.2]), weights=np.ones(2))
    model = replace(fit(task, pool, answered=labels_of(truth)), decision=favours_second)
    assert boundary.select(replace(query, model=model)).tolist() == [2]

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from tamis.learning.evaluation.cross_validation import cross_validate
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task

TASK = Task("class", "classification", ("fruit", "tool"))
WORDS = (
    ["apple", "pear", "plum", "grape", "melon"],
    ["hammer", "saw", "drill", "chisel", "wrench"],
)
LEARNER = LEARNERS["quick-classifier"]


def training(labels, texts):
    pool = Pool.from_passages([Passage(text) for text in texts], TASK)
    known = Labels(np.arange(len(texts)), np.asarray(labels))
    evidence = Evidence(known, known)
    return Training(TASK, pool, evidence, np.random.default_rng(0), previous=object())


def test_a_learnable_task_scores_well_and_only_drawn_rows_count():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    fitting = training(labels, [" ".join(rng.choice(WORDS[label], 5)) for label in labels])
    result = cross_validate(LEARNER, fitting, drawn=np.arange(40))
    assert (result.cross_validated, result.count) == (True, 40)
    assert result.estimate.low > 0.75
    assert cross_validate(LEARNER, fitting, drawn=np.arange(10)).estimate is None


def test_no_fold_sees_its_own_items_or_their_copies():
    texts = [f"text number {k}" for k in range(20)]
    fitting = training(np.arange(40) % 2, texts + [f" {text.upper()}" for text in texts])
    judged = []

    def fit(fold):
        assert fold.previous is None
        seen = np.append(fold.evidence.answered.rows, fold.evidence.given.rows)
        model = LEARNER.fit(fold)

        def predict(pool, rows):
            assert not np.isin(rows % 20, seen % 20).any()
            judged.extend(rows)
            return model.predict(pool, rows)

        return SimpleNamespace(predict=predict)

    cross_validate(SimpleNamespace(fit=fit), fitting)
    assert sorted(judged) == list(range(40))


def test_answers_that_are_all_alike_give_no_figure():
    fitting = training(np.zeros(30, int), [f"text {k}" for k in range(30)])
    result = cross_validate(LEARNER, replace(fitting, evidence=Evidence(fitting.evidence.answered)))
    assert result.estimate is None
    assert "too alike" in result.note

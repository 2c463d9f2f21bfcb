"""What every quick learner in the table must do, for each kind that it declares."""

import numpy as np
import pytest

from tamis.kinds import kind_of
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task
from tests.simulation.files import class_rows, score_rows, span_rows

KINDS = {
    "class": (Task("class", "classification", ("calm", "rude")), class_rows),
    "score": (Task("score", "essay", scale=(0, 4)), score_rows),
    "spans": (Task("spans", "entities", ("LOC", "PER")), span_rows),
}
ITEMS, ANSWERED = 60, 40


@pytest.mark.parametrize(
    ("name", "kind"), [(r.name, kind) for r in LEARNERS.values() if not r.deep for kind in r.kinds]
)
def test_a_saved_model_gives_the_same_valid_values_on_another_pool(name, kind, tmp_path):
    (task, make), learner = KINDS[kind], LEARNERS[name]
    rows, values = list(make(ITEMS)), kind_of(task)
    passages = [Passage(row["text"]) for row in rows]
    said = values.to_array([values.parse(row["label"], row["text"]) for row in rows[:ANSWERED]])
    evidence = Evidence(Labels(np.arange(ANSWERED), said))
    pool, options = Pool.from_passages(passages, task), learner.options.checked(name, {})
    model = learner.fit(Training(task, pool, evidence, np.random.default_rng(0), options))

    prediction = model.predict(pool, np.arange(ANSWERED, ITEMS))
    suggested = values.from_array(prediction.values)
    for value, passage in zip(suggested, passages[ANSWERED:], strict=True):
        assert values.parse(value, passage.text) == value
    assert prediction.confidence.shape == (ITEMS - ANSWERED,)
    assert prediction.confidence == pytest.approx(prediction.confidence.clip(0, 1))
    assert prediction.probabilities.sum(axis=-1) == pytest.approx(1, abs=1e-3)

    model.save(tmp_path)
    others = Pool.from_passages(passages[ANSWERED:], task)
    again = learner.load(tmp_path, task).predict(others, np.arange(len(others)))
    assert values.from_array(again.values) == suggested
    assert again.probabilities == pytest.approx(prediction.probabilities, abs=1e-4)

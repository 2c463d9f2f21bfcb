"""Every strategy ranks with the real learners, on a pool stored in shards and with no encoder."""

from dataclasses import replace

import numpy as np
import pytest

from tamis.learning.features.extract import extract
from tamis.learning.features.store import FeatureStore
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.strategies.select import select
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES
from tamis.learning.task import Evidence, Labels, Passage
from tests.learning.strategies.queries import LANGUAGE_MODELS, TASKS, query_of, random_texts
from tests.tiny_models import tiny_bert

TEXTS = random_texts(60)
ANSWERED = np.arange(24)
EVIDENCE = {
    "class": Evidence(Labels(ANSWERED, ANSWERED % 3), Labels(np.arange(60), np.arange(60) % 3)),
    "score": Evidence(Labels(ANSWERED, np.c_[ANSWERED % 4, ANSWERED % 3].astype(float))),
    "spans": Evidence(Labels(ANSWERED, np.fromiter((((0, 5, r % 2),) for r in ANSWERED), object))),
}


def sharded_pool(folder, task):
    def fetch(ids):
        return [Passage(TEXTS[id_ - 1]) for id_ in ids]

    store = FeatureStore(folder, task, None)
    for ids in np.random.default_rng(0).permutation(np.arange(1, 61)).reshape(3, 20):
        store.append(extract(ids, fetch(ids), task, None))
    return store.pool(fetch)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind)
        for name in ("quick-classifier", "quick-scorer", "quick-tagger", "fine-tune")
        for kind in LEARNERS[name].kinds
    ],
)
def test_every_strategy_that_fits_the_learner(name, kind, tmp_path):
    learner, task, evidence = LEARNERS[name], TASKS[kind], EVIDENCE[kind]
    pool = sharded_pool(tmp_path / "features", task)
    options = {"encoder": tiny_bert(tmp_path / "bert", TEXTS), "epochs": 2} if learner.deep else {}
    rng = np.random.default_rng(0)
    options = learner.options.checked(name, options)
    model = learner.fit(Training(task, pool, evidence, rng, options, learner.gives))
    query = query_of(pool=pool, labelled=ANSWERED, evidence=evidence, kind=kind, size=5)
    query = replace(query, model=model, language_models=LANGUAGE_MODELS)
    assert query.deep == learner.deep
    for strategy in STRATEGIES.values():
        if kind in strategy.kinds and strategy.needs & FROM_LEARNER <= learner.gives:
            if "history" in strategy.needs:
                select(strategy.name, query, {})
            rows, note = select(strategy.name, query, {})
            assert (strategy.name, note) == (strategy.name, "")
            assert len(np.intersect1d(rows, query.candidates)) == 5

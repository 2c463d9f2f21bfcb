from dataclasses import replace

import numpy as np
import pytest

from tamis.errors import TamisError
from tamis.learning.features.pool import Pool
from tamis.learning.features.store import FeatureStore
from tamis.learning.learners import classifier
from tamis.learning.learners.linear import crossfit
from tamis.learning.task import Passage
from tests.learning.learners.classified import fit, labels_of, pool_of, predict, task_of

TRUTH = np.arange(300) % 3
CITATION = task_of(2, "citation")


def test_it_learns_and_carries_over_to_another_pool():
    model = fit(task_of(3), pool_of(TRUTH), answered=labels_of(TRUTH, range(45)))
    prediction = predict(model, pool_of(TRUTH, seed=1))
    assert np.array_equal(prediction.values, TRUTH)
    assert prediction.confidence.mean() > 0.85
    assert np.allclose(prediction.probabilities.sum(axis=1), 1)


def test_it_finds_the_block_that_holds_the_signal():
    features = pool_of(np.zeros(300, int)).features
    embedding = np.random.default_rng(0).normal(size=(300, 16)) + 4 * np.eye(16)[TRUTH] + 50
    pool = Pool(replace(features, embedding=embedding.astype(np.float16)), None)
    model = fit(task_of(3), pool, answered=labels_of(TRUTH, range(60)))
    assert (predict(model, pool).values == TRUTH)[60:].mean() > 0.95
    assert model.head_input(pool, np.arange(5)).shape[0] == 5


@pytest.mark.parametrize("agreement", [0.5, 0.8])
def test_its_confidence_matches_how_often_it_is_right(agreement):
    truth = np.arange(1500) % 2
    noisy = truth ^ (np.random.default_rng(1).random(1500) > agreement)
    model = fit(task_of(2), pool_of(truth), answered=labels_of(noisy, range(600)))
    confidence = predict(model, pool_of(truth)).confidence[600:]
    assert confidence.mean() == pytest.approx(agreement, abs=0.05)


def test_it_waits_for_a_second_class():
    pool = pool_of(TRUTH)
    assert fit(task_of(3), pool) is None
    assert fit(task_of(3), pool, answered=labels_of(TRUTH, [0, 3])) is None
    assert fit(task_of(3), pool, given=labels_of(TRUTH, [0, 3])) is None
    assert fit(CITATION, pool, weak=labels_of(TRUTH, [0, 3])) is None


@pytest.mark.parametrize(
    ("answered", "given"), [([0, 1], []), ([0, 3, 6, 9, 1], []), ([0], [1]), ([], [0, 1])]
)
def test_single_examples_and_unseen_classes(answered, given):
    pool = pool_of(TRUTH)
    model = fit(
        task_of(5),
        pool,
        answered=labels_of(TRUTH, np.array(answered, int)),
        given=labels_of(TRUTH, np.array(given, int)),
    )
    prediction = predict(model, pool)
    assert set(prediction.values) <= {0, 1}
    assert (prediction.probabilities > 0).all()
    assert np.allclose(prediction.probabilities.sum(axis=1), 1)
    assert model.predict(pool, np.empty(0, int)).probabilities.shape == (0, 5)


def test_texts_with_nothing_to_read():
    pool = Pool.from_passages([Passage(text) for text in ("", " ", "", "\n")], task_of(2))
    model = fit(task_of(2), pool, answered=labels_of([0, 1, 0, 1]))
    assert np.allclose(predict(model, pool).probabilities, 0.5, atol=0.1)


def test_two_hundred_classes():
    truth = np.arange(800) % 200
    pool = pool_of(truth)
    model = fit(task_of(200), pool, answered=labels_of(truth, range(600)))
    assert (predict(model, pool).values == truth)[600:].mean() > 0.9


def test_past_the_work_limit_rare_classes_and_shares_are_kept(monkeypatch):
    monkeypatch.setattr(crossfit, "_MOST_CELLS", 2 * 200)
    rare = np.arange(1000) % 10 == 0
    pool = pool_of(np.zeros(1000, int))
    model = fit(task_of(2), pool, given=labels_of(rare))
    assert set(pool.ids[rare]) < set(model.held_out.ids)
    assert len(model.held_out.ids) == 200
    assert predict(model, pool).probabilities[:, 1].mean() == pytest.approx(0.1, abs=0.03)


def test_wrong_given_labels_stand_out():
    given = TRUTH.copy()
    given[:12] = (given[:12] + 1) % 3
    pool = pool_of(TRUTH)
    chances = fit(task_of(3), pool, given=labels_of(given)).chance_wrong(
        pool, np.arange(300), given
    )
    assert chances[:12].min() > 0.5 > chances[12:].max()


def test_a_few_answers_outweigh_many_given_labels():
    truth = np.array([0, 1, 1])[TRUTH]
    given = labels_of(np.array([0, 1, 0])[TRUTH])
    pool = pool_of(TRUTH)
    model = fit(task_of(2), pool, given=given, answered=labels_of(truth, range(45)))
    assert (predict(model, pool).values == truth).mean() > 0.95
    chances = model.chance_wrong(pool, given.rows, given.values)
    assert chances[TRUTH == 2].mean() > 0.5 > chances[TRUTH != 2].max()


def test_changed_given_labels_are_learnt_anew():
    pool = pool_of(TRUTH)
    for given in (TRUTH, 2 - TRUTH):
        assert np.array_equal(
            predict(fit(task_of(3), pool, given=labels_of(given)), pool).values, given
        )


@pytest.fixture
def sentences():
    """Footnotes follow the keyword and, just as much, the end of the paragraph."""
    claim, last = np.arange(800) % 2, np.arange(800) // 2 % 2
    contexts = [{"previous": "A.", "next": "" if end else "B.", "section": "S"} for end in last]
    footnote = np.random.default_rng(0).random(800) < 0.1 + 0.4 * claim + 0.4 * last
    return pool_of(claim, contexts=contexts), labels_of(footnote), claim == 1, last == 1


def gap(model, pool, group):
    need = predict(model, pool).probabilities[:, 0]
    return need[group].mean() - need[~group].mean()


def test_footnotes_teach_the_text_but_not_position(sentences):
    pool, weak, claim, last = sentences
    model = fit(CITATION, pool, weak=weak)
    assert gap(model, pool, claim) > 0.25
    assert abs(gap(model, pool, last)) < 0.03


def test_answers_decide_what_footnotes_and_position_are_worth(sentences):
    pool, weak, claim, last = sentences
    model = fit(CITATION, pool, weak=weak, answered=labels_of(~last, range(80)))
    assert gap(model, pool, last) > 0.6
    assert abs(gap(model, pool, claim)) < 0.1


def test_shards_predict_like_one_pool_in_any_order(tmp_path):
    whole = pool_of(TRUTH)
    store = FeatureStore(tmp_path, task_of(3), None)
    for rows in np.split(np.arange(300), 3):
        store.append(whole.features.take(rows))
    model = fit(task_of(3), whole, answered=labels_of(TRUTH, range(9)))
    rows = np.random.default_rng(0).integers(300, size=9000)
    read = model.predict(store.pool(None), rows).probabilities
    assert np.allclose(read, predict(model, whole).probabilities[rows], atol=1e-6)


def test_a_saved_model_predicts_alike_and_follows_changed_labels(tmp_path):
    task, pool = task_of(3), pool_of(TRUTH)
    model = fit(task, pool, given=labels_of(TRUTH), answered=labels_of(TRUTH, range(9)))
    model.save(tmp_path)
    expected = predict(model, pool)
    loaded = predict(classifier.load(tmp_path, task), pool)
    assert np.allclose(loaded.probabilities, expected.probabilities, atol=1e-6)
    assert np.array_equal(loaded.values, expected.values)

    former = (("label 1", "merged"), ("label 2", "merged"))
    changed = replace(task, labels=("new", "merged", "label 0"), former_labels=former)
    loaded = predict(classifier.load(tmp_path, changed), pool)
    assert np.array_equal(loaded.values, np.array([2, 1, 1])[TRUTH])
    assert np.allclose(loaded.probabilities[:, 1], 1 - expected.probabilities[:, 0], atol=1e-6)
    with pytest.raises(TamisError, match="label 2"):
        classifier.load(tmp_path, task_of(2))

from dataclasses import replace

import numpy as np
import pytest

from tamis.learning.evaluation.metrics import qwk
from tamis.learning.features.pool import Pool
from tamis.learning.learners import scorer
from tamis.learning.model import GivesHeadInput, OutdatedModel, Training
from tamis.learning.task import Evidence, Labels, Passage, Task

TASK = Task("score", "essay", scale=(-1, 3), traits=("content", "brevity"))
POINTS = ("vinegar", "volume", "container", "temperature")
ROWS = np.arange(600)
UNSEEN = ROWS[300:]


@pytest.fixture(scope="module")
def essays():
    """Content counts the points made, and brevity falls with length. Raters are noisy."""
    rng = np.random.default_rng(0)
    filler = ["".join(rng.choice(list("bdfhjkqwxz"), 5)) for _ in range(150)]
    made, lengths = rng.random((len(ROWS), 4)) < 0.5, rng.integers(5, 55, len(ROWS))
    texts = [
        " ".join([*rng.choice(filler, length), *np.array(POINTS)[points]]) + "."
        for points, length in zip(made, lengths, strict=True)
    ]
    exact = np.column_stack([made.sum(axis=1) - 1, 4 - lengths / 10])
    scores = (exact + rng.normal(0, 0.4, exact.shape)).round().clip(*TASK.scale)
    return Pool.from_passages([Passage(text) for text in texts], TASK), scores


def fit(pool, answered, given=None, task=TASK):
    evidence = Evidence(answered, given or Labels())
    return scorer.fit(Training(task, pool, evidence, np.random.default_rng(0)))


def first(count, scores):
    return Labels(ROWS[:count], scores[:count])


def kappas(model, pool, scores):
    values = model.predict(pool, UNSEEN).values
    return np.array([qwk(scores[UNSEEN, t], values[:, t], TASK.scale) for t in range(2)])


def test_learns_each_trait_and_awards_the_whole_scale(essays):
    pool, scores = essays
    model = fit(pool, first(120, scores))
    assert kappas(model, pool, scores).min() > 0.8
    for awarded, truth in zip(model.predict(pool, UNSEEN).values.T, scores.T, strict=True):
        assert set(awarded) == {-1, 0, 1, 2, 3}
        assert awarded.std() == pytest.approx(truth.std(), rel=0.15)


@pytest.mark.parametrize("count", [40, 200])
def test_its_uncertainty_is_honest(essays, count):
    pool, scores = essays
    prediction = fit(pool, first(count, scores)).predict(pool, UNSEEN)
    errors = (prediction.mean - scores[UNSEEN]) / prediction.deviation
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(1, abs=0.25)
    exactly_right = (prediction.values == scores[UNSEEN]).all(axis=1)
    assert prediction.confidence.mean() == pytest.approx(exactly_right.mean(), abs=0.1)


def test_reads_the_embedding(essays):
    pool, scores = essays
    shuffled = scores[::-1]
    embedding = np.hstack([shuffled, np.random.default_rng(0).normal(0, 2, (len(ROWS), 4))])
    encoded = Pool(replace(pool.features, embedding=embedding.astype(np.float16)), pool.fetch)
    model = fit(encoded, first(120, shuffled))
    assert kappas(model, encoded, shuffled).min() > 0.8
    assert isinstance(model, GivesHeadInput)
    assert len(model.head_input(encoded, UNSEEN)) == len(UNSEEN)


@pytest.mark.parametrize("scale", [(0, 1), (1, 6), (0, 100)])
@pytest.mark.parametrize("count", [1, 2])
def test_one_or_two_labels_give_a_doubtful_model(essays, scale, count):
    pool, _ = essays
    task = Task("score", "essay", scale=scale)
    model = fit(pool, first(count, np.array(scale, float)[:, None]), task=task)
    prediction = model.predict(pool, UNSEEN)
    assert prediction.probabilities.shape == (len(UNSEEN), 1, scale[1] - scale[0] + 1)
    assert np.allclose(prediction.probabilities.sum(axis=2), 1)
    assert scale[0] <= prediction.values.min() <= prediction.values.max() <= scale[1]
    assert prediction.deviation.mean() > 0.1 * (scale[1] - scale[0])


def test_constant_labels_give_that_score(essays):
    pool, _ = essays
    constant = np.tile([3.0, 1.0], (40, 1))
    assert (fit(pool, first(40, constant)).predict(pool, UNSEEN).values == [3, 1]).all()


@pytest.mark.parametrize("texts", [[""], ["", "", ""], ["same", "same", "same"]])
def test_a_pool_with_nothing_to_tell_its_texts_apart(texts):
    pool = Pool.from_passages([Passage(text) for text in texts], TASK)
    model = fit(pool, first(1, np.array([[2.0, 0.0]])))
    assert (model.predict(pool, np.arange(len(texts))).values[:, 0] >= 1).all()
    assert model.predict(pool, ROWS[:0]).values.shape == (0, 2)


def test_no_labels_give_no_model(essays):
    assert fit(essays[0], Labels()) is None


def test_given_labels_train_until_answers_replace_them(essays):
    pool, scores = essays
    assert kappas(fit(pool, Labels(), first(120, scores)), pool, scores).min() > 0.8
    replaced = fit(pool, first(120, scores), first(120, 2 - scores))
    alone = fit(pool, first(120, scores))
    assert np.array_equal(replaced.predict(pool, ROWS).mean, alone.predict(pool, ROWS).mean)


def test_answers_outweigh_many_worthless_given_labels(essays):
    pool, scores = essays
    worthless = Labels(ROWS[100:300], scores[400:])
    assert kappas(fit(pool, first(100, scores), worthless), pool, scores).min() > 0.7


def test_averaging_groups_is_as_good_as_the_exact_solution(essays, monkeypatch):
    pool, scores = essays
    exact = fit(pool, first(300, scores))
    monkeypatch.setattr(scorer, "_EXACT_LABELS", 100)
    monkeypatch.setattr(scorer, "_GROUP_LABELS", 100)
    averaged = fit(pool, first(300, scores))
    assert np.allclose(kappas(averaged, pool, scores), kappas(exact, pool, scores), atol=0.03)
    deviations = [model.predict(pool, UNSEEN).deviation.mean() for model in (averaged, exact)]
    assert deviations[0] == pytest.approx(deviations[1], rel=0.15)


def test_a_saved_model_scores_the_same_in_another_pool(essays, tmp_path):
    pool, scores = essays
    model = fit(pool, first(50, scores))
    model.save(tmp_path)
    other = Pool.from_passages(pool.passages(UNSEEN[:5]), TASK)
    loaded = scorer.load(tmp_path, TASK).predict(other, ROWS[:5])
    assert np.allclose(
        loaded.probabilities, model.predict(pool, UNSEEN[:5]).probabilities, atol=1e-5
    )


def test_a_model_saved_for_other_features_is_refused(essays, tmp_path, monkeypatch):
    pool, scores = essays
    fit(pool, first(20, scores)).save(tmp_path)
    monkeypatch.setitem(scorer._VERSIONS, "features", "0")
    with pytest.raises(OutdatedModel):
        scorer.load(tmp_path, TASK)

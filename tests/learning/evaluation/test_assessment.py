import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.metrics import precision_recall_fscore_support

from tamis.learning.evaluation.assessment import Assessment, assess
from tamis.learning.evaluation.metrics import metric
from tamis.learning.evaluation.noise import wrong_labels_left
from tamis.learning.task import Task
from tests.learning.evaluation.samples import CLASSES, POOLS, SCORES, SPANS, objects, predicted


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("kind", POOLS)
def test_an_assessment_survives_json(kind, rng):
    task, make = POOLS[kind]
    truth, guess = make(rng, 60)
    result = assess(task, truth, predicted(guess), rng)
    stored = json.dumps(asdict(result), allow_nan=False)
    assert TypeAdapter(Assessment).validate_json(stored) == result
    assert result.observed == metric(task, truth, guess)
    assert result.estimate.low < result.observed < result.estimate.high
    right = np.mean([np.array_equal(a, b) for a, b in zip(truth, guess, strict=True)])
    assert result.calibration.error == pytest.approx(abs(0.9 - right))


def test_results_per_label_agree_with_scikit_learn(rng):
    truth, guess = POOLS["class"][1](rng, 300)
    labels = assess(CLASSES, truth, predicted(guess), rng).labels
    ours = [(label.precision, label.recall, label.f1, label.count) for label in labels]
    assert np.allclose(np.transpose(ours), precision_recall_fscore_support(truth, guess))


def test_too_few_labels_give_no_figure(rng):
    truth = np.arange(19) % 3
    result = assess(CLASSES, truth, predicted(truth), rng)
    assert (result.estimate, result.observed, result.confusion) == (None, None, None)
    assert "19 of the 20" in result.note
    empty = objects([[]] * 30)
    assert assess(SPANS, empty, predicted(empty), rng).estimate is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("with_pool", [False, True])
def test_a_model_that_says_one_thing_is_not_flattered(with_pool, rng):
    two = Task("class", "classification", ("common", "rare"))
    for task, values, ceiling in ((two, np.zeros(30, int), 0.5), (SCORES, np.ones((30, 1)), 0)):
        pool = np.repeat(values, 100, axis=0) if with_pool else None
        result = assess(task, values, predicted(values), rng, pool_values=pool)
        assert result.estimate.low <= ceiling
        if with_pool:
            assert result.estimate.high == pytest.approx(ceiling, abs=0.01)
    assert "“rare”" in assess(two, np.zeros(30, int), predicted(np.zeros(30, int)), rng).note


def test_each_trait_has_its_own_result(rng):
    truth, guess = POOLS["score"][1](rng, 100)
    task = replace(SCORES, traits=("ideas", "style"))
    both = predicted(np.hstack([guess, rng.permutation(guess)]))
    result = assess(task, np.hstack([truth, truth]), both, rng)
    ideas, style = result.traits
    assert style.estimate.high < result.estimate.value < ideas.estimate.low
    assert [trait.checks[0].flagged for trait in result.traits] == [False, True]


@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.parametrize(("size", "widest"), [(30, 0.48), (100, 0.29), (300, 0.18)])
def test_the_interval_covers_the_pool_wide_figure(kind, size, widest, rng):
    task, make = POOLS[kind]
    covered, widths = [], []
    for skill in (1.0, 2.5):
        truth, guess = make(rng, 4000, skill)
        true_figure = metric(task, truth, guess)
        for _ in range(60):
            audit = rng.choice(len(truth), size, replace=False)
            result = assess(task, truth[audit], predicted(guess[audit]), rng, pool_values=guess)
            covered.append(result.estimate.low <= true_figure <= result.estimate.high)
            widths.append(result.estimate.high - result.estimate.low)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < widest


@pytest.mark.parametrize(("sampled", "found"), [(30, 100), (100, 350), (300, 480)])
def test_the_interval_for_wrong_labels_covers_those_left(sampled, found, rng):
    covered = []
    for wrong in rng.hypergeometric(550, 4450, sampled, 100).tolist():
        left = wrong_labels_left(
            given=5000,
            sampled=sampled,
            wrong_in_sample=wrong,
            reviewed=sampled + 600,
            corrected=wrong + found,
        )
        covered.append(left.low <= 550 - wrong - found <= left.high)
        assert left.high - left.low < 5000 * 4.5 * (0.15 / sampled) ** 0.5
    assert np.mean(covered) >= 0.9


def test_wrong_labels_left_at_the_edges():
    counts = {"sampled": 5, "wrong_in_sample": 1, "corrected": 9}
    assert wrong_labels_left(given=100, reviewed=50, **counts) is None
    assert wrong_labels_left(given=100, reviewed=100, **counts).high == 0

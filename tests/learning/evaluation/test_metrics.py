import numpy as np
import pytest
from nervaluate import Evaluator
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score

from tamis.learning.evaluation import metrics, tokens
from tamis.learning.evaluation.calibration import calibration
from tamis.learning.evaluation.noise import flips
from tamis.learning.evaluation.profile import linguistic_profile
from tamis.learning.task import Task
from tests.learning.evaluation.samples import SPANS, objects, span_pool


@pytest.mark.parametrize("seed", range(5))
def test_classes_and_scores_agree_with_scikit_learn(seed):
    truth, guess = np.random.default_rng(seed).choice([0, 1, 2, 4], (2, 40))
    labels = list(range(6))
    task = Task("class", "classification", tuple("abcdef"))
    assert (
        metrics.confusion(truth, guess, 6) == confusion_matrix(truth, guess, labels=labels)
    ).all()
    assert metrics.metric(task, truth, guess) == pytest.approx(
        f1_score(truth, guess, labels=labels, average="macro", zero_division=0)
    )
    assert metrics.qwk(truth - 2, guess - 2, (-2, 3)) == pytest.approx(
        cohen_kappa_score(truth, guess, labels=labels, weights="quadratic")
    )


def test_qwk_rounds_and_clips():
    truth, guess = np.array([0, 1, 2, 2]), np.array([-0.3, 1.4, 1.4, 2.7])
    assert metrics.qwk(truth, guess, (0, 2)) == pytest.approx(0.8)
    assert metrics.points(np.array([1.5, 2.5, 3.5]), (1, 6)).tolist() == [1, 1, 3]


def test_traits_are_averaged():
    task = Task("score", "essay", scale=(0, 1), traits=("a", "b"))
    assert metrics.metric(task, np.array([[0, 0], [1, 1]]), np.array([[0, 1], [1, 1]])) == 0.5


def test_entity_f1_agrees_with_nervaluate():
    truth, guess = span_pool(np.random.default_rng(0), 300)
    guess = objects([[(s, e, k if s != 10 else 1 - k) for s, e, k in item] for item in guess])
    lists = [
        [[{"label": SPANS.labels[k], "start": s, "end": e} for s, e, k in item] for item in side]
        for side in (truth, guess)
    ]
    peer = Evaluator(*lists, tags=list(SPANS.labels), loader="dict").evaluate()
    assert metrics.entity_f1(truth, guess) == pytest.approx(peer["overall"]["strict"].f1)
    assert metrics.entity_macro_f1(truth, guess, 2) == pytest.approx(
        np.mean([peer["entities"][name]["strict"].f1 for name in SPANS.labels])
    )


def test_token_f1_hides_spurious_entities():
    offsets = np.array([[0, 3], [4, 7], [8, 10], [0, 4], [5, 9]])
    truth = tokens.word_tags(objects([[(0, 7, 0)], [(0, 4, 1)]]), np.array([0, 3, 5]), offsets)
    assert truth.tolist() == [1, 2, 0, 3, 0]
    assert tokens.token_macro_f1(truth, np.array([1, 2, 3, 3, 3]), 2) == 1
    assert tokens.token_macro_f1(truth, np.array([1, 0, 0, 3, 0]), 2) == pytest.approx(2 / 3)


def test_bias_weighs_rare_types_more():
    truth = np.array([1, 2, 2, 2, 2] + [3] * 9)
    guess = np.array([1, 2, 2, 2, 0] + [3] * 9)
    assert tokens.bias(truth, guess) == pytest.approx(0.4605 / 2, abs=1e-4)


def test_calibration():
    assert calibration(np.array([0.9, 0.9]), np.array([True, False])).error == pytest.approx(0.4)
    result = calibration(np.float32([0, 0.6, 0.61, 1]), np.ones(4, bool))
    assert [bin.high for bin in result.bins] == [0.1, 0.6, 0.7, 1]
    assert result.error == pytest.approx((1 + 0.4 + 0.39) / 4)


def test_flips():
    assert flips(np.array([0, 1, 1, 0]), np.array([0, 1, 0, 0])) == (1, 0.25)


def test_linguistic_profile():
    profile = linguistic_profile(["The cat sat. The dog ran!", "él ve 北京", "…"])
    assert (profile.tokens, profile.unique_words) == (10, 9)
    assert profile.type_token_ratio == 0.9
    assert profile.richness == pytest.approx(9 / 10**0.5)
    assert profile.words_per_sentence == pytest.approx(10 / 3)
    assert profile.characters_per_word == 2.4
    assert linguistic_profile([]).tokens == 0

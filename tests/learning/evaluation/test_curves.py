import numpy as np
import pytest
from scipy import stats

from tamis.learning.evaluation import curves

SIZES = np.array([50, 100, 200, 300])


def test_auc():
    sizes, values = np.array([100, 200, 300]), np.array([0.5, 0.7, 0.8])
    assert curves.auc(sizes, values) == pytest.approx(135)
    assert curves.mean_height(sizes, values) == pytest.approx(0.675)
    assert curves.mean_height(sizes[:1], values[:1]) == 0.5


def test_wilcoxon():
    assert curves.wilcoxon(np.array([1, 2, 0, 3, 4, 5])) == 1 / 32
    assert curves.wilcoxon(np.zeros(3)) == 1


@pytest.mark.parametrize("digits", [0, 6])
@pytest.mark.parametrize("seed", range(3))
def test_wilcoxon_agrees_with_scipy_with_and_without_ties(seed, digits):
    differences = np.random.default_rng(seed).normal(1, 3, 8).round(digits)
    expected = stats.wilcoxon(differences, alternative="greater").pvalue
    assert curves.wilcoxon(differences) == pytest.approx(expected)


def test_holm():
    assert curves.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_robustness():
    runs = np.array([[0.0, 0], [2, 4]])
    assert curves.robustness(runs) == pytest.approx((5, (2**0.5 + 8**0.5) / 2))
    assert curves.robustness(runs[:1]) is None


def test_label_reduction():
    values = np.array([0.55, 0.6, 0.6, 0.6])
    assert curves.label_reduction(SIZES, values, np.array([0.4, 0.5, 0.55, 0.6])) == 0.75
    assert curves.label_reduction(SIZES, values, np.full(4, 0.5)) is None
    assert curves.spread([0, 0, 1, 1]) == (0.5, 0.5, 0.5, 1)


def test_plateau():
    result = curves.plateau(SIZES, np.array([0.5, 0.5, 0.6, 0.61]))
    assert result.size == 200
    assert result.step_gains == pytest.approx([0, 0.1, 0.01])
    assert result.cumulative_gains == pytest.approx([0, 0, 0.2, 0.22])

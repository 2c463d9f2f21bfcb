import subprocess
import sys

import numpy as np
import pytest
from nltk.metrics.agreement import AnnotationTask
from nltk.metrics.distance import binary_distance, interval_distance
from sklearn.metrics import cohen_kappa_score

from tamis.learning.evaluation import agreement, scoring
from tests.learning.evaluation.samples import objects

FIRST, SECOND, SYSTEM = np.array([[1.0, 2, 3, 4], [2, 2, 4, 4], [2, 3, 3, 4]])


def test_the_worked_example():
    items, ratings = np.tile(np.arange(4), 2), np.append(FIRST, SECOND)
    assert agreement.exact_agreement(FIRST, SECOND) == 0.5
    assert agreement.adjacent_agreement(FIRST, SECOND) == 1
    alpha = agreement.krippendorff_alpha(items, ratings, "interval")
    assert alpha == pytest.approx(0.8158, abs=1e-4)
    assert scoring.prmse(items, ratings, SYSTEM[items]) == pytest.approx(0.8065, abs=1e-4)
    assert scoring.smd(FIRST, SYSTEM) == pytest.approx(0.3873, abs=1e-4)
    assert scoring.smd(FIRST, SYSTEM, pooled=True) == pytest.approx(0.5 / (7 / 6) ** 0.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("level", "distance"), [("nominal", binary_distance), ("interval", interval_distance)]
)
def test_alpha_agrees_with_nltk_on_uneven_overlap(seed, level, distance):
    rng = np.random.default_rng(seed)
    items = 7 * rng.integers(60, size=130)
    values = np.where(rng.random(130) < 0.6, items % 4, rng.integers(4, size=130))
    triples = list(zip(range(130), items.tolist(), values.tolist(), strict=True))
    expected = AnnotationTask(triples, distance).alpha()
    assert agreement.krippendorff_alpha(items, values, level) == pytest.approx(expected)


def test_kappa_agrees_with_scikit_learn():
    first, second = np.random.default_rng(0).choice([2, 5, 9], (2, 50))
    assert agreement.cohen_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))


def test_rating_pairs():
    pairs = zip(*agreement.rating_pairs(np.array([9, 3, 9, 5, 9, 3])), strict=True)
    assert sorted(pairs) == [(0, 2), (0, 4), (1, 5), (2, 4)]


def test_span_agreement():
    first, second = objects([[(0, 3, "A"), (5, 8, "B")], []]), objects([[(0, 3, "A")], []])
    assert agreement.span_agreement(first, second) == pytest.approx(2 / 3)
    assert agreement.span_agreement(first[1:], second[1:]) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("items", "values"), [([], []), ([1], [2]), ([1, 1, 2, 2], [3, 3, 3, 3])])
def test_undefined_figures_are_none(items, values):
    items, values = np.array(items, np.int64), np.array(values, np.float64)
    assert agreement.krippendorff_alpha(items, values) is None
    assert agreement.krippendorff_alpha(items, values, "interval") is None
    assert agreement.cohen_kappa(values, values) is None
    assert scoring.prmse(items, values, values) is None
    assert scoring.smd(values, values, pooled=True) is None
    assert scoring.subgroup_differences(values, values, ["a"] * len(values)) == []
    assert scoring.degradation_checks(values, values, values, (0, 4)) == []
    assert not any(check.flagged for check in scoring.score_checks(values, values, (0, 4)))


def test_thresholds_flag_a_lenient_model_and_an_unfair_one():
    checks = {check.name: check.flagged for check in scoring.score_checks(FIRST, SYSTEM, (1, 4))}
    assert [name for name in checks if checks[name]] == ["smd"]
    human = np.tile(FIRST, 7)
    groups = ["a"] * 12 + ["b"] * 12 + ["few"] * 4
    system = human + np.repeat([1, -1, 0], [12, 12, 4])
    favoured, wronged, few = scoring.subgroup_differences(human, system, groups)
    assert favoured.difference == pytest.approx(1 / system.std(ddof=1))
    assert wronged.difference == pytest.approx(-favoured.difference)
    assert (favoured.flagged, wronged.flagged) == (True, True)
    assert (few.count, few.difference, few.flagged) == (4, None, False)
    worse = scoring.degradation_checks(FIRST, SECOND, SYSTEM[::-1], (1, 4))
    assert [check.flagged for check in worse] == [True] * 3


def test_the_package_is_light_to_import():
    program = (
        "import sys, pkgutil, importlib, tamis.learning.evaluation as package\n"
        "for module in pkgutil.iter_modules(package.__path__, package.__name__ + '.'):\n"
        "    importlib.import_module(module.name)\n"
        "assert not {'scipy', 'sklearn', 'torch', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)

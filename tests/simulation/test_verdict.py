import numpy as np
import pytest
from scipy import stats

from tamis.learning.evaluation.profile import linguistic_profile
from tamis.simulation.curve import Curve, beside_random
from tamis.simulation.plan import Arm
from tamis.simulation.results import Point, Result
from tamis.simulation.verdict import compare, in_words

NOISE = np.array([0.01, -0.01, 0.02, -0.02, 0])


def curve(strategy, gains, words_per_item=10):
    def run(lift):
        figures = (
            {"metric": n / 1000 + lift, "words": n * words_per_item} for n in (100, 200, 400)
        )
        points = [Point(budget=f["words"] // words_per_item, figures=f) for f in figures]
        return Result(points=points, picks=[], profile=linguistic_profile([]), flips=[], notes=[])

    # Seeds differ far more than strategies do, so only a paired test sees anything.
    runs = {seed: run(seed / 10 + gain) for seed, gain in enumerate(gains)}
    return Curve(Arm(learner="q", strategy=strategy), runs)


def judged(*curves, axis="budget"):
    return compare(beside_random([curve("random", [0] * 5), *curves]), "metric", axis)


def test_the_verdict_is_a_paired_t_test():
    (row,) = judged(curve("a", NOISE + 0.025))
    expected = stats.ttest_1samp(NOISE + 0.025, 0)
    assert (row.difference, row.p) == pytest.approx((0.025, expected.pvalue))
    assert (row.low, row.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert in_words([row]) == "a is better than random."


def test_a_narrow_win_among_many_strategies_does_not_count():
    rows = judged(curve("a", NOISE + 0.025), curve("b", NOISE), curve("c", [0] * 5))
    assert in_words(rows).endswith("are no better than random.")
    assert {row.finding for row in rows} == {"no better than random"}


def test_losses_and_too_few_seeds_are_named():
    assert in_words(judged(curve("a", NOISE - 0.1), curve("b", [0.5] * 4))) == (
        "a is worse than random. There are too few seeds for a verdict on the rest: "
        "4 of the 5 needed."
    )


def test_picking_long_texts_wins_by_items_and_loses_by_words():
    long = curve("long", NOISE + 0.05, words_per_item=20)
    assert judged(long)[0].finding == "better than random"
    assert judged(long, axis="words")[0].finding == "worse than random"

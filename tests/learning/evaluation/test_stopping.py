import numpy as np
import pytest

from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.stopping import Checkpoint, advise, audit_share, stability
from tests.learning.evaluation.samples import CLASSES, SCORES, SPANS, objects


def history(values, half_width=0.04, alike=0.9, step=None):
    return [
        Checkpoint(
            100 + step * k if step else 100 * 2**k,
            Estimate(value, value - half_width, value + half_width),
            alike,
        )
        for k, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("points", "settings", "stop", "reason"),
    [
        ([], {}, False, "unmeasured"),
        ([Checkpoint(500)], {"budget": 500}, True, "budget"),
        (history([0.7, 0.8, 0.81, 0.82]), {"target": 0.8}, True, "target"),
        (history([0.7, 0.79, 0.81, 0.82]), {"target": 0.8}, False, "improving"),
        (history([0.8, 0.81, 0.82], 0.2), {"target": 0.8}, False, "unmeasured"),
        (history([0.7] * 6), {}, True, "plateau"),
        (history([0.7] * 6, 0.2), {}, False, "unmeasured"),
        (history([0.5, 0.6, 0.65, 0.68, 0.7, 0.71]), {}, False, "improving"),
        (history([0.5, 0.75, 0.6, 0.68, 0.7, 0.71]), {}, False, "improving"),
        (history([0.6, 0.7, 0.8], alike=0.995), {}, True, "stable"),
        (history([0.7] * 9, alike=1, step=3), {"target": 0.7}, False, "improving"),
    ],
)
def test_advice(points, settings, stop, reason):
    advice = advise(CLASSES, points, **settings)
    assert (advice.stop, advice.reason) == (stop, reason)
    assert advice.sentence.startswith("You can stop" if stop else "Keep going")


def test_a_plateau_below_the_target_says_so():
    assert advise(SCORES, history([0.7] * 6), target=0.9).sentence == (
        "You can stop: QWK has not risen over the last 2,800 labels. "
        "The target of 0.9 may be out of this model’s reach."
    )


def test_a_model_that_says_one_thing_is_not_stable():
    same = (CLASSES, np.zeros(9, int)), (SCORES, np.ones((9, 1))), (SPANS, objects([[]] * 9))
    assert [stability(task, values, values) for task, values in same] == [None] * 3
    assert stability(CLASSES, np.arange(3), np.arange(3)) == 1


def test_the_audit_share_falls_once_the_interval_is_narrow():
    shares = [audit_share(0.2, Estimate(0.5, 0.5 - half, 0.5 + half)) for half in (0.2, 0.04, 0.01)]
    assert shares == pytest.approx([0.2, 0.128, 0.05])
    assert audit_share(0.2, None) == 0.2

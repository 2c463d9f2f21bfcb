import numpy as np

from tamis.learning.pipeline.denoising import no_reannotation, reannotation
from tamis.learning.task import Labels

GIVEN = Labels(np.array([5, 6, 7, 8]), np.array([0, 1, 0, 1]))
TRAINING = Labels(np.array([5]), np.array([1]))


def pairs(labels):
    return sorted(zip(labels.rows.tolist(), labels.values.tolist(), strict=True))


def test_reannotation_trains_on_the_newest_label():
    reviewed = Labels(np.array([6, 5]), np.array([0, 0]))
    assert pairs(reannotation(TRAINING, reviewed)) == [(5, 0), (6, 0)]


def test_no_reannotation_trusts_the_old_labels():
    assert pairs(no_reannotation(TRAINING, GIVEN, np.array([8, 7]))) == [(5, 1), (7, 0), (8, 1)]

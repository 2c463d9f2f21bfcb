from functools import reduce

import numpy as np
import pytest
from scipy.stats import entropy

from tamis.learning.strategies import dropout
from tests.learning.strategies.queries import Network, classes, picks, query_of


class Replay(Network):
    def __init__(self, samples):
        self.samples = np.array(samples, float)

    def predict(self, pool, rows):
        return classes(self.samples[:, rows].mean(axis=0))

    def dropout_samples(self, pool, rows, passes, seed):
        return iter(self.samples[:, rows])


def replay(samples, size=1):
    return query_of(np.ones(len(samples[0])), model=Replay(samples), size=size)


def information(samples, items):
    """The objective, over every combination of labels."""
    joint = np.mean([reduce(np.multiply.outer, one[items]).ravel() for one in samples], axis=0)
    return entropy(joint) - entropy(samples[:, items], axis=2).mean(axis=0).sum()


def random_samples(items):
    return np.random.default_rng(0).dirichlet([4, 4, 4], (10, items))


def test_dbal_worked_example():
    assert dropout.variances(replay([[(0.2, 0.8)], [(0.8, 0.2)]]), 2) == pytest.approx(0.09)


def test_every_chunk_gets_the_same_masks():
    query = query_of(np.tile([1, -2, 0.5], (1100, 1)), model=Network())
    assert np.ptp(dropout.variances(query, 10)) < 1e-9


def test_batchbald_worked_example():
    samples = np.array([[(1, 0)] * 2] * 2 + [[(0, 1)] * 2] * 2)
    joint = dropout.JointLabels(samples, 1000, np.random.default_rng(0))
    assert joint.gains()[0] == pytest.approx(np.log(2))
    joint.add(0)
    assert joint.gains()[1] == pytest.approx(0, abs=1e-6)


def test_batchbald_equals_the_full_enumeration():
    samples, expected = random_samples(25), []
    for _ in range(6):
        free = [item for item in range(25) if item not in expected]
        expected.append(max(free, key=lambda item: information(samples, [*expected, item])))
    assert picks("batchbald", replay(samples, 6)) == expected


def test_sampled_gains_are_close_to_the_exact_ones():
    samples, picked = random_samples(20), list(range(8))
    joint = dropout.JointLabels(samples, 2000, np.random.default_rng(0))
    for item in picked:
        joint.add(item)
    before = information(samples, picked)
    exact = [information(samples, [*picked, item]) - before for item in range(8, 20)]
    assert joint.gains()[8:] == pytest.approx(exact, rel=0.06)


def test_once_nothing_is_gained_items_follow_by_their_own_score():
    first_pass = np.array([(0.6, 0.4), (1, 0), (0.7, 0.3), (0.9, 0.1)])
    query = replay([first_pass, first_pass[:, ::-1]], 4)
    assert picks("batchbald", query, passes=2) == [1, 3, 2, 0]


def test_only_the_most_uncertain_get_dropout_passes():
    query = query_of(np.random.default_rng(0).normal(size=(2500, 3)), model=Network())
    picks("batchbald", query, passes=3)
    assert query.model.items_read == 2500 + 3 * 2000

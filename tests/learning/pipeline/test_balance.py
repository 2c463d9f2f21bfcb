from itertools import pairwise

import numpy as np
import pytest

from tamis.errors import TamisError
from tamis.learning.pipeline.balance import multi_round_subsets, undersample


def test_undersampling_cuts_every_class_to_the_smallest():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 3], [40, 7, 20]))
    kept = undersample(labels, np.random.default_rng(1))
    assert np.bincount(labels[kept]).tolist() == [7, 7, 0, 7]
    assert (np.diff(kept) > 0).all()
    assert kept.tolist() != undersample(labels, np.random.default_rng(2)).tolist()


def test_undersampling_nothing():
    assert len(undersample(np.empty(0, int), np.random.default_rng(0))) == 0


def test_six_disjoint_groups_of_ten_nested_balanced_subsets():
    labels = np.repeat([0, 1], [3000, 3500])
    groups = multi_round_subsets(labels, np.random.default_rng(0))
    assert len(set(np.concatenate([group[500] for group in groups]))) == 6000
    for group in groups:
        assert list(group) == list(range(50, 501, 50))
        assert all(np.bincount(labels[rows]).tolist() == [n, n] for n, rows in group.items())
        assert all(set(small) < set(large) for small, large in pairwise(group.values()))


def test_too_few_items_for_the_groups():
    with pytest.raises(TamisError, match="smallest class has 2,999"):
        multi_round_subsets(np.repeat([0, 1], [2999, 4000]), np.random.default_rng(0))

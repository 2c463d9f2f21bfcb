import numpy as np
import pytest
import torch

from tamis.learning.learners.recipes import PAPER_RECIPES
from tamis.learning.task import Task
from tamis_workers.neural.batches import epoch_batches
from tamis_workers.neural.objectives import Scores, Tags
from tamis_workers.neural.training import rate_share


@pytest.mark.parametrize("count", [1, 17, 200, 1000])
def test_an_epoch_holds_every_item_once_with_little_padding(count):
    rng = np.random.default_rng(count)
    lengths = rng.integers(5, 100, count)
    batches = epoch_batches(lengths, 16, rng)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert max(map(len, batches)) <= min(16, min(map(len, batches)) + 1)
    if count >= 200:
        assert sum(len(batch) * lengths[batch].max() for batch in batches) < 1.2 * lengths.sum()


def test_the_rate_rises_and_falls():
    assert [rate_share(done, 6, 0.4) for done in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rate_share(0, 1, 0.1) == 1


def test_rare_scores_weigh_more():
    scores = Scores(Task("score", "essay", scale=(3, 4)), PAPER_RECIPES["barber"])
    weights = scores.targets(np.array([[3.0], [3], [3], [3], [4]]), ()).weights
    assert weights[[0, 4], 0] == pytest.approx([0.775, 1.898], abs=1e-3)


def test_score_probabilities_are_gaussian_bins():
    scores = Scores(Task("score", "essay", scale=(0, 3)), PAPER_RECIPES["barber"])
    prediction = scores.predict(np.array([[1.0], [1.5], [3.9]]), ())
    bins = prediction.probabilities[:2, 0]
    assert -(bins * np.log(bins)).sum(1) == pytest.approx([0.8525, 0.8782], abs=1e-4)
    assert prediction.values.tolist() == [[1], [2], [3]]


def test_tags_are_smoothed_as_in_the_paper():
    tags = Tags(Task("spans", "entities", ("person", "place")), PAPER_RECIPES["kohl"])
    logits = torch.tensor([[0.04, 0.84, 0.04, 0.04, 0.04]]).log().requires_grad_()
    tags.losses(logits, torch.tensor([1])).sum().backward()
    assert logits.grad.abs().max() < 1e-6

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from tamis.learning.learners.crf import Chains, loss_and_gradients, posterior
from tamis.learning.tags import tags_to_spans

STARTS = np.array([0, 2, 2, 6, 7])
TAGS = np.array([1, 2, 0, 3, 4, 1, 3])


def problem(seed):
    rng = np.random.default_rng(seed)
    return 2 * rng.normal(size=(7, 5)), rng.normal(size=(5, 5))


def every_sequence(scores, transitions):
    weights = {}
    for tags in product(range(5), repeat=len(scores)):
        moves = list(pairwise((0, *tags)))
        if all(after not in (2, 4) or before in (after - 1, after) for before, after in moves):
            own = sum(row[tag] for row, tag in zip(scores, tags, strict=True))
            weights[tags] = np.exp(own + sum(transitions[move] for move in moves))
    total = sum(weights.values())
    return {tags: weight / total for tags, weight in weights.items()}


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_listing_every_sequence(seed):
    scores, transitions = problem(seed)
    result = posterior(Chains(STARTS), scores, transitions)
    for text, (first, stop) in enumerate(pairwise(STARTS)):
        chances = every_sequence(scores[first:stop], transitions)
        assert result.chance_of(TAGS)[text] == pytest.approx(chances[tuple(TAGS[first:stop])])
        offsets = np.arange(stop - first)[:, None] + [0, 1]
        marginals, spans = np.zeros((stop - first, 5)), Counter()
        for tags, chance in chances.items():
            marginals[np.arange(len(tags)), list(tags)] += chance
            spans.update(dict.fromkeys(tags_to_spans(np.array(tags), offsets), chance))
        assert np.allclose(result.marginals[first:stop], marginals)
        kept = []
        for span, chance in spans.most_common():
            if chance > 0.2 and all(span[1] <= start or end <= span[0] for start, end, _ in kept):
                kept.append(span)
        assert tags_to_spans(result.likely_tags(0.2)[first:stop], offsets) == tuple(sorted(kept))


def test_gradients_match_finite_differences():
    weights = np.array([1, 1, 0.3, 0.3, 0.3, 0.3, 1])

    def evaluate(flat):
        scores, transitions = np.split(flat.reshape(12, 5), [7])
        return loss_and_gradients(Chains(STARTS), scores, transitions, TAGS, weights)

    flat = np.vstack(problem(0)).ravel()
    numeric = approx_fprime(flat, lambda point: evaluate(point)[0])
    assert np.allclose(np.vstack(evaluate(flat)[1:]).ravel(), numeric, atol=1e-4)


def test_extreme_scores_on_a_long_text_stay_finite():
    scores = 500 * np.random.default_rng(0).normal(size=(2000, 5))
    result = posterior(Chains(np.array([0, 2000])), scores, np.zeros((5, 5)))
    assert np.allclose(result.marginals.sum(axis=1), 1)

"""The strategies that read only predictions: uncertainty, tags and their history."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import entropy

from tamis.learning.strategies import history, uncertainty
from tamis.learning.strategies.query import NotReady
from tamis.learning.strategies.ranking import per_item, scan_predictions
from tamis.learning.strategies.tags import is_tagged
from tests.learning.strategies.queries import classes, picks, pool_of, query_of, scores, words

OUTSIDE, B_PER, I_PER, B_LOC, _ = np.eye(5)
AGGREGATIONS = ["mean", "min", "max", "sum", "std"]
NAIVE = {
    "entropy": (lambda p: entropy(p, axis=1), -1),
    "least-confidence": (lambda p: p.max(axis=1), 1),
    "breaking-ties": (lambda p: np.diff(np.sort(p)[:, -2:])[:, 0], 1),
}


def test_worked_examples():
    p = np.array([[0.5, 0.3, 0.2]])
    assert uncertainty.entropy_of(p) == pytest.approx(1.0297, abs=1e-4)
    assert uncertainty.confidence_of(p) == pytest.approx(0.5)
    assert uncertainty.margin_of(p) == pytest.approx(0.2)


def test_with_two_classes_all_three_rank_alike():
    query = query_of(None, classes(np.random.default_rng(0).dirichlet([1, 1], 50)), size=50)
    assert picks("entropy", query) == picks("least-confidence", query) == picks("margin", query)


@pytest.mark.parametrize("name", NAIVE)
@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_word_aggregations_equal_a_loop(name, aggregation):
    rng = np.random.default_rng(0)
    items = [rng.dirichlet(np.ones(5), rng.integers(2, 9)) for _ in range(30)]
    measure, sign = NAIVE[name]
    expected = np.argsort([sign * getattr(np, aggregation)(measure(item)) for item in items])
    query = query_of(None, words(*items), kind="spans", size=30)
    assert picks(name, query, aggregation=aggregation) == expected.tolist()


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_items_without_words_come_last(aggregation):
    query = query_of(None, words([], [B_PER], []), kind="spans", size=3)
    assert picks("least-confidence", query, aggregation=aggregation) == [1, 0, 2]
    assert np.isnan(per_item(np.array([0, 0]), np.empty(0), aggregation)).all()


def test_gaussian_entropy_worked_example():
    for prediction, sigma in ((scores([1, 1.5]), None), (scores([1, 1.5], 2.0), 0.5)):
        entropies = uncertainty.gaussian_entropies(query_of(None, prediction, kind="score"), sigma)
        assert entropies == pytest.approx([0.8525, 0.8782], abs=1e-4)


def test_gaussian_entropy_uses_the_models_deviation():
    query = query_of(None, scores([1, 1.5], 0.01), kind="score")
    assert uncertainty.gaussian_entropies(query, None) == pytest.approx([0, np.log(2)])


def test_tag_count_worked_example():
    prediction = words([B_LOC, OUTSIDE], [B_PER, I_PER, OUTSIDE, B_LOC])
    query = query_of(None, prediction, kind="spans", size=2)
    assert scan_predictions(query, is_tagged, "sum").tolist() == [1, 3]
    assert picks("tag-count", query) == [1, 0]


def test_round_robin_picks_the_leader_of_two_tags_once():
    prediction = words([[0, 0.5, 0.5]], [[0.6, 0.4, 0]], [[0.7, 0, 0.3]], [[1, 0, 0]])
    query = query_of(None, prediction, kind="spans", size=3)
    assert picks("round-robin-label", query) == [0, 2, 1]


def rounds(measure, predictions, **options):
    """The scores after the last of several rounds."""
    query = query_of(None, predictions[0], kind="spans")
    with pytest.raises(NotReady):
        measure(query, **options)
    return [measure(replace(query, pool_prediction=p), **options) for p in predictions[1:]][-1]


def test_fluctuation_worked_example():
    predictions = [words([[1 - u, u / 2, u / 2], [1, 0, 0]]) for u in (0.55, 0.2, 0.4, 0.6)]
    result = rounds(history.fluctuations, predictions, aggregation="max", window=3, weight=0.5)
    assert result == pytest.approx(0.3133, abs=1e-4)


@pytest.mark.parametrize(("window", "expected"), [(None, 2), (1, 0), (2, 1), (32, 2)])
def test_tag_flip_worked_example(window, expected):
    predictions = [words([tag, B_LOC]) for tag in (OUTSIDE, B_PER, OUTSIDE, OUTSIDE)]
    assert rounds(history.flips, predictions, aggregation="sum", window=window) == [expected]


def test_an_item_split_into_other_words_starts_again():
    predictions = [words([OUTSIDE], [OUTSIDE]), words([B_PER, B_PER], [B_PER])]
    assert rounds(history.flips, predictions, aggregation="sum", window=None).tolist() == [0, 1]


def test_history_follows_ids_while_the_pool_grows_and_candidates_change():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 5, 40)
    memory, seen = {}, {}
    for size in range(15, 41, 5):
        ids = rng.permutation(size)
        items = [rng.dirichlet(np.ones(3), lengths[id_]) for id_ in ids]
        pool = pool_of(np.ones(size), kind="spans", ids=ids)
        away = rng.choice(size, 5, replace=False)
        query = query_of(None, words(*items), pool=pool, labelled=away, kind="spans", memory=memory)
        pasts = [seen.setdefault(ids[row], []) for row in query.candidates]
        for past, row in zip(pasts, query.candidates, strict=True):
            past.append(items[row])
        if size == 15:
            picks("tag-flip", query), picks("fluctuation-history", query)
            continue
        flips = [np.count_nonzero(np.diff(np.argmax(past, axis=2), axis=0)) for past in pasts]
        assert history.flips(query, "sum", None).tolist() == flips
        doubts = [(1 - np.max(past, axis=2)).max(axis=1) for past in pasts]
        expected = [(u[-1] + u[-3:].var()) / 2 for u in doubts]
        assert history.fluctuations(query, "max", 3, 0.5) == pytest.approx(expected, abs=1e-6)

"""The strategies that measure distances between items."""

from dataclasses import replace
from functools import cache
from itertools import islice, permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import chisquare, entropy
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

from tamis.learning.strategies import anchors, badge, coreset
from tamis.learning.strategies.contrastive import Divergences
from tamis.learning.strategies.geometry import spread_out, squared_distances
from tests.learning.strategies.queries import (
    Linear,
    Network,
    classes,
    picks,
    pool_of,
    query_of,
    random_texts,
    scores,
)

POINTS = [(0, 0), (10, 0), (5, 1), (5, 4), (1, 0)]


@cache
def random_pool(items):
    return pool_of(np.random.default_rng(items).normal(0.3, size=(items, 12)))


def random_query(items=300, labelled=40, size=12):
    pool = random_pool(items)
    prediction = Linear().predict(pool, np.arange(items))
    query = query_of(None, prediction, pool=pool, labelled=range(labelled), size=size)
    return query, pool.embedding(np.arange(items)).astype(float), prediction.probabilities


def naive_greedy(vectors, labelled, size, metric, choose):
    members = list(range(labelled))
    for turn in range(size):
        free = np.setdiff1d(np.arange(len(vectors)), members)
        members.append(free[choose(cdist(vectors[free], vectors[members], metric), turn)])
    return members[labelled:]


@pytest.mark.parametrize(
    ("phases", "expected"),
    [("max", [1, 3]), ("min", [4, 2]), ("max-min", [1, 4]), ("max-min-random", [1, 4])],
)
def test_average_distance_worked_examples(phases, expected):
    assert picks(f"avg-{phases}-euclidean", query_of(POINTS, labelled=[0], size=2)) == expected


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("signs", [("max",), ("min",), ("max", "min")])
def test_average_distance_equals_the_pairwise_form(metric, signs):
    def choose(distances, turn):
        return getattr(distances.mean(axis=1), f"arg{signs[turn % len(signs)]}")()

    query, vectors, _ = random_query()
    expected = naive_greedy(vectors, 40, 12, metric, choose)
    assert picks(f"avg-{'-'.join(signs)}-{metric}", query) == expected


def test_the_phase_persists_across_batches():
    memory = {}
    name = "avg-max-min-euclidean"
    assert picks(name, query_of(POINTS, labelled=[0], memory=memory)) == [1]
    assert picks(name, query_of(POINTS, labelled=[0, 1], memory=memory)) == [4]


def test_the_first_item_and_each_third_are_random():
    firsts = {picks("avg-max-cosine", query_of(POINTS, seed=seed))[0] for seed in range(30)}
    assert len(firsts) == 5
    queries = (query_of(POINTS, labelled=[0], size=3, seed=seed) for seed in range(10))
    assert {picks("avg-max-min-random-euclidean", query)[2] for query in queries} == {2, 3}


def test_coreset_worked_example():
    assert picks("coreset-euclidean", query_of([0, 1, 4, 9, 10], labelled=[0], size=2)) == [4, 2]


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(
    ("items", "labelled", "size"), [(300, 1, 299), (5000, 2, 40), (5000, 150, 40)]
)
def test_coreset_equals_the_pairwise_form(metric, items, labelled, size):
    query, vectors, _ = random_query(items, labelled, size)
    expected = naive_greedy(vectors, labelled, size, metric, lambda d, _: d.min(axis=1).argmax())
    assert picks(f"coreset-{metric}", query) == expected


def test_coreset_ties_go_to_the_lowest_id():
    vectors = np.random.default_rng(0).integers(0, 5, (900, 3))
    expected = naive_greedy(vectors, 2, 150, "sqeuclidean", lambda d, _: d.min(axis=1).argmax())
    assert picks("coreset-euclidean", query_of(vectors, labelled=[0, 1], size=150)) == expected


def test_lightweight_coreset_worked_example():
    query = query_of([0, 0, 3])
    assert coreset.lightweight_chances(query, False) == pytest.approx([0.25, 0.25, 0.5])
    drawn = [picks("lightweight-coreset", query)[0] for _ in range(1000)]
    assert np.bincount(drawn) == pytest.approx([250, 250, 500], abs=50)


def test_lightweight_coreset_by_angle():
    chances = coreset.lightweight_chances(query_of([(9, 0), (1, 1), (0, 2)]), True)
    assert chances == pytest.approx([5 / 12, 2 / 12, 5 / 12], abs=1e-4)


def test_anchors_equal_the_pairwise_form():
    query, vectors, probabilities = random_query(300, 6)
    cosines = cosine_similarity(vectors[:6], vectors[6:])
    fetched = cosines >= np.sort(cosines)[:, [-20]]
    means = (cosines * fetched).sum(axis=0) / np.maximum(fetched.sum(axis=0), 1)
    subpool = np.sort(np.argsort(-means)[:30]) + 6
    expected = subpool[np.argsort(-entropy(probabilities[subpool], axis=1))][:12]
    query = replace(query, pool_prediction=None, model=Linear())
    assert picks("anchor-subsampling", query, neighbours=20, subpool=30) == expected.tolist()
    assert query.model.items_read == 30


def test_the_subpool_grows_to_the_batch():
    assert len(anchors.subpool_of(random_query(size=100)[0], 1, 3, 5)) == 100


def test_cal_worked_example():
    query = query_of([0, 1], classes([(0.9, 0.1), (0.5, 0.5)]), labelled=[0])
    assert Divergences(query, 10).of([0]) == pytest.approx(0.3681, abs=1e-4)


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize("labelled", [10, 60])
def test_cal_equals_scikit_learns_neighbours(labels, labelled):
    query, vectors, p = random_query(5000, labelled, 400)
    p = p[:, :labels] / p[:, :labels].sum(axis=1, keepdims=True)
    query = replace(query, pool_prediction=classes(p))
    search = NearestNeighbors(n_neighbors=10).fit(vectors[:labelled])
    near = search.kneighbors(vectors[labelled:], return_distance=False)
    expected = entropy(p[near], p[labelled:, None], axis=2).mean(axis=1)
    assert (Divergences(query, 10).bounds() >= expected).all()
    found = expected[np.array(picks("cal", query)) - labelled]
    assert found == pytest.approx(np.sort(expected)[::-1][:400], abs=1e-4)


def test_cal_takes_the_oldest_of_equally_near_neighbours():
    prediction = classes([(0.9, 0.1), (0.2, 0.8), (0.5, 0.5), (0.5, 0.5)])
    query = query_of([0, 2, 1, 3], prediction, labelled=[0, 1])
    assert Divergences(query, 1).of([0, 1]) == pytest.approx([0.3681, 0.1927], abs=1e-4)


def test_diversity_equals_the_pairwise_form_and_ranks_a_copy_last():
    query, *_ = random_query(5000, 100, 20)
    tfidf = query.pool.tfidf(np.arange(5000))
    nearest = cosine_similarity(tfidf[100:], tfidf[:100]).max(axis=1)
    assert picks("diversity", query) == (np.argsort(nearest)[:20] + 100).tolist()
    texts = random_texts(9)
    query = query_of(pool=pool_of(np.ones(10), [texts[0], *texts]), labelled=[0], size=9)
    assert picks("diversity", query)[-1] == 1


def test_representative_diversity_equals_the_pairwise_form():
    query, *_ = random_query()
    cosines = cosine_similarity(query.pool.tfidf(np.arange(300)))[40:]
    expected = cosines[:, 40:].mean(axis=1) * (1 - cosines[:, :40].mean(axis=1))
    assert picks("representative-diversity", query) == (np.argsort(-expected)[:12] + 40).tolist()


def test_information_density_equals_the_pairwise_form():
    query, vectors, p = random_query()
    expected = entropy(p[40:], axis=1) * cosine_similarity(vectors[40:]).mean(axis=1)
    assert picks("information-density", query) == (np.argsort(-expected)[:12] + 40).tolist()
    alike = query_of(np.ones(300), classes(p), size=12)
    assert picks("information-density", alike) == picks("entropy", alike)


def test_badge_worked_example():
    r, h = badge.residuals_of(np.array([(0.8, 0.2), (0.4, 0.6)])), np.array([(1, 0), (1, 1)])
    assert badge.gradient_distances(r[:1], h[:1], r[1:], h[1:]) == pytest.approx(1.04)


@pytest.mark.parametrize("model", [Linear(), Network()])
def test_badge_draws_as_if_it_formed_the_gradients(model):
    query = query_of(np.random.default_rng(1).normal(size=(5, 3)) / 3, size=3, model=model)
    rows = query.candidates
    p = model.predict(query.pool, rows).probabilities
    h = model.head_input(query.pool, rows) if query.deep else query.pool.embedding(rows)
    g = np.einsum("ik,id->ikd", p - np.eye(3)[p.argmax(axis=1)], h).reshape(5, -1)
    squares, first = cdist(g, g, "sqeuclidean"), np.linalg.norm(g, axis=1).argmax()
    drawn = [tuple(picks("badge", query)) for _ in range(600)]
    counts, chances = [], []
    for second, third in permutations(np.delete(rows, first), 2):
        nearest = squares[[first, second]].min(axis=0)
        chances.append(
            squares[first, second] / squares[first].sum() * nearest[third] / nearest.sum()
        )
        counts.append(drawn.count((first, second, third)))
    assert chisquare(counts, 600 * np.array(chances)).pvalue > 0.01


def test_loose_bounds_do_not_bend_the_draw():
    points = np.array([[0.0], [1], [2], [3]])
    rng = np.random.default_rng(0)
    bounds = np.array([5000, 3000, 4, 9])
    seconds = [
        next(islice(spread_out(0, bounds, points.__getitem__, squared_distances, rng), 1, None))
        for _ in range(1400)
    ]
    assert chisquare(np.bincount(seconds)[1:], [100, 400, 900]).pvalue > 0.01


def test_the_class_head_peaks_at_the_rounded_clipped_score():
    head = badge.class_head(scores([-2, 0.4, 1.6, 2.49, 7]), (0, 3), None)
    assert head.argmax(axis=-1).ravel().tolist() == [0, 0, 2, 2, 3]

from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from tamis.learning.strategies import clusters, kmeans
from tamis.learning.strategies.geometry import unit
from tamis.learning.strategies.query import LanguageModels
from tests.learning.strategies.queries import Linear, picks, pool_of, query_of


def blobs(*sizes):
    blob = np.repeat(np.arange(len(sizes)), sizes)
    vectors = np.eye(8)[blob] + np.random.default_rng(0).normal(0, 0.02, (len(blob), 8))
    return vectors.astype(np.float16).astype(np.float32), blob


def distances_from_centres(vectors, blob):
    vectors = unit(vectors)
    return np.linalg.norm(vectors - kmeans.centres_of(vectors, blob)[blob], axis=1)


def test_embedding_kmeans_picks_the_middle_of_each_blob():
    vectors, blob = blobs(30, 20, 10, 5)
    distances = distances_from_centres(vectors, blob)
    expected = [np.where(blob == each, distances, 9).argmin() for each in range(4)]
    assert picks("embedding-kmeans", query_of(vectors, size=4)) == expected


def test_kmeans_is_as_tight_as_scikit_learns():
    vectors = np.random.default_rng(0).normal(size=(3000, 5)).astype(np.float32)
    found = kmeans.cluster(query_of([0]), vectors, 20)
    inertia = np.square(vectors - kmeans.centres_of(vectors, found)[found]).sum()
    assert inertia < 1.03 * KMeans(20, random_state=0).fit(vectors).inertia_


def test_silhouettes_equal_scikit_learns():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(600, 4))
    clusterings = [(vectors[:, 0] > 0) * 3, np.r_[9, rng.integers(5, size=599)]]
    expected = [silhouette_score(vectors, each) for each in clusterings]
    assert kmeans.silhouettes(query_of([0]), vectors, clusterings) == pytest.approx(expected)


def test_alps_clusters_unit_surprisal_vectors_with_one_seed_for_all_rounds():
    vectors, blob = blobs(10, 10, 10)
    pool = pool_of(np.ones(30), [str(row) for row in range(30)])
    seeds = set()

    def surprisal(texts, seed):
        seeds.add(seed)
        rows = np.array(texts, int)
        return np.pad(vectors[rows] * (1 + rows[:, None] % 10), ((0, 0), (0, 120)))

    query = query_of(pool=pool, size=3, language_models=LanguageModels(surprisal))
    assert sorted(blob[picks("alps", query)]) == [0, 1, 2]
    found = clusters.surprisal_vectors(query)
    assert np.linalg.norm(found, axis=1) == pytest.approx(1)
    assert not found[:, 8:].any()
    assert len(seeds) == 1


def test_genai_empties_each_level_first_and_spreads_over_the_last():
    vectors, blob = blobs(10, 10, 10)
    levels = np.array([5, 0, *[4] * 8, *[4, 3] * 5, 5, *[4] * 9])
    pool = pool_of(vectors, [str(row) for row in range(30)], "score")
    models = LanguageModels(difficulty=lambda texts: levels[np.array(texts, int)])
    query = query_of(pool=pool, kind="score", size=5, language_models=models)
    chosen = picks("genai-difficulty", query)
    assert levels[chosen].tolist() == [5, 5, 4, 4, 4]
    assert sorted(blob[chosen[2:]]) == [0, 1, 2]
    assert picks("genai-difficulty", replace(query, size=30))[-1] == 1


def test_typiclust_takes_the_densest_item_of_the_largest_unlabelled_clusters():
    vectors, blob = blobs(30, 10, 20)
    density = NearestNeighbors().fit(unit(vectors)).kneighbors()[0].mean(axis=1)
    expected = [np.where(blob == each, density, 9).argmin() for each in (2, 1)]
    assert picks("typiclust", query_of(vectors, labelled=[0], size=2)) == expected


@pytest.mark.parametrize("farthest", [False, True])
def test_centroids_cycle_until_a_cluster_empties(farthest):
    vectors, blob = blobs(20, 20, 3)
    chosen = np.array(picks("kmeans-centroids", query_of(vectors, size=15), farthest=farthest))
    assert np.bincount(blob[chosen[:9]]).tolist() == [3, 3, 3]
    assert np.bincount(blob[chosen]).tolist() == [6, 6, 3]
    order = np.argsort(distances_from_centres(vectors, blob)[:20])[:: -1 if farthest else 1]
    assert chosen[blob[chosen] == 0].tolist() == order[:6].tolist()


def test_clusters_are_kept_until_the_pool_has_doubled():
    vectors, _ = blobs(10, 10, 10, 20)
    memory = {}
    for items, clustered in ((20, 20), (30, 20), (50, 50)):
        picks("kmeans-centroids", query_of(vectors[:items], memory=memory))
        assert len(memory["topic_ids"]) == clustered


def test_the_head_of_the_queue_visits_every_cluster():
    vectors, blob = blobs(10, 10, 10)
    memory, answered = {}, []
    for _ in range(3):
        query = query_of(vectors, labelled=answered, size=9, memory=memory)
        answered.append(picks("kmeans-centroids", query)[0])
    assert sorted(blob[answered]) == [0, 1, 2]


def test_representative_lc_is_least_confidence_within_each_cluster():
    vectors, blob = blobs(20, 20)
    query = query_of(vectors, size=6, model=Linear())
    ranked = np.array(picks("least-confidence", replace(query, size=40)))
    expected = [*ranked[blob[ranked] == 0][:3], *ranked[blob[ranked] == 1][:3]]
    assert sorted(picks("representative-lc", query)) == sorted(expected)
    alike = query_of(np.ones(40), query.predict(query.candidates), size=6)
    assert picks("representative-lc", alike) == ranked[:6].tolist()

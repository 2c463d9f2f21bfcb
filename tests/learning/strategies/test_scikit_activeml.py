"""Where scikit-activeml implements the same rule, both pick the same items."""

import numpy as np
import pytest
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, ContrastiveAL, CoreSet, UncertaintySampling
from sklearn.linear_model import LogisticRegression

from tests.learning.strategies.queries import classes, picks, query_of

LABELLED = 40


@pytest.fixture(scope="module")
def problem():
    x = np.random.default_rng(0).normal(size=(400, 8)).astype(np.float16).astype(float)
    y = np.full(len(x), np.nan)
    y[:LABELLED] = x[:LABELLED, :3].argmax(axis=1)
    classifier = SklearnClassifier(LogisticRegression(), classes=[0, 1, 2]).fit(x, y)
    query = query_of(x, classes(classifier.predict_proba(x)), labelled=range(LABELLED), size=20)
    return x, y, classifier, query


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("entropy", UncertaintySampling("entropy")),
        ("least-confidence", UncertaintySampling("least_confident")),
        ("breaking-ties", UncertaintySampling("margin_sampling")),
        ("cal", ContrastiveAL({"n_neighbors": 10})),
    ],
)
def test_rankings(problem, name, peer):
    x, y, classifier, query = problem
    assert picks(name, query) == peer.query(x, y, classifier, False, batch_size=20).tolist()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_coreset(problem, metric):
    x, y, _, query = problem
    assert picks(f"coreset-{metric}", query) == CoreSet(metric).query(x, y, batch_size=20).tolist()


def test_badge_starts_from_the_same_item(problem):
    x, y, classifier, query = problem
    assert picks("badge", query)[0] == Badge().query(x, y, classifier, False)[0]

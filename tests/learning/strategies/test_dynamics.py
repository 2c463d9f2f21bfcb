import numpy as np
from scipy.stats import zscore

from tamis.learning.pipeline.data_maps import data_map
from tamis.learning.strategies.select import select
from tamis.learning.task import Evidence, Labels
from tests.learning.strategies.queries import Network, picks, query_of

VECTORS = np.random.default_rng(0).normal(size=(80, 3)) * [1, 5, 1]


def test_vog_differentiates_the_given_label_else_the_prediction():
    given = Labels(np.arange(40), np.arange(40) % 3)
    query = query_of(VECTORS, model=Network(), evidence=Evidence(given=given), size=10)
    rows = query.candidates
    labels = np.r_[given.values, query.predict(rows[40:]).values]
    scores = query.model.gradient_variance(query.pool, rows, labels)
    assert picks("vog", query) == np.argsort(-scores)[:10].tolist()
    scores = np.sqrt(scores)
    for label in range(3):
        scores[labels == label] = zscore(scores[labels == label])
    standardised = picks("vog", query, deviation=True, within_class=True)
    assert standardised == np.argsort(-scores)[:10].tolist()


def test_the_data_map_serves_three_easy_items_for_each_ambiguous_one():
    query = query_of(VECTORS, model=Network(), size=12)
    regions = data_map(query.model.training_dynamics()[1])
    chosen = picks("data-map", query)
    assert (np.isin(chosen, regions.easy).sum(), np.isin(chosen, regions.ambiguous).sum()) == (9, 3)


def test_a_data_map_of_answered_items_only_falls_back():
    query = query_of(VECTORS, model=Network(), labelled=range(60))
    assert "given label" in select("data-map", query, {}).note

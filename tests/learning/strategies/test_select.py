from dataclasses import replace

import numpy as np
import pytest

from tamis.errors import TamisError
from tamis.learning.method import Method
from tamis.learning.strategies.query import LanguageModels
from tamis.learning.strategies.ranking import top
from tamis.learning.strategies.select import select
from tamis.learning.strategies.table import STRATEGIES
from tests.learning.strategies.queries import (
    Linear,
    Network,
    classes,
    picks,
    pool_of,
    query_of,
    random_texts,
)


def falling_uncertainty(texts, size, **rest):
    share = np.linspace(0.5, 1, len(texts))
    pool = pool_of(np.ones(len(texts)), texts)
    return query_of(None, classes(np.c_[share, 1 - share]), pool=pool, size=size, **rest)


def test_near_duplicates_give_way_to_the_next_best():
    text = "The council voted on Tuesday to close the old bridge for repairs"
    query = falling_uncertainty([text, text, text.upper() + "!", *random_texts(30)], 3)
    assert select("margin", query, {}).rows.tolist() == [0, 3, 4]
    assert picks("margin", query) == [0, 1, 2]


def test_copies_of_what_was_just_answered_give_way_too():
    texts = ["first!"] * 3 + random_texts(30)
    assert select("margin", falling_uncertainty(texts, 2, labelled=[0]), {}).rows.tolist() == [3, 4]


def test_a_flood_of_copies_does_not_fill_the_batch():
    selection = select("margin", falling_uncertainty(["first!"] * 300 + random_texts(300), 5), {})
    assert selection.rows[0] == 0
    assert (selection.rows[1:] >= 300).all()
    assert "Picked 4 at random" in selection.note


@pytest.mark.parametrize("name", ["random", "entropy"])
def test_random_draws_stay_uniform_over_copies(name):
    pool = pool_of(np.ones(20), ["first!"] * 10 + random_texts(10))
    query = query_of(pool=pool, size=5)
    drawn = np.concatenate([select(name, query, {"max_candidates": 6}).rows for _ in range(1000)])
    assert np.bincount(drawn) == pytest.approx([250] * 20, abs=50)


def test_ties_go_to_the_lowest_id():
    pool = pool_of(np.ones(4), ids=[40, 10, 30, 20])
    assert picks("entropy", query_of(None, classes([[0.5, 0.5]] * 4), pool=pool, size=2)) == [1, 3]


def test_top_equals_a_stable_sort():
    rng = np.random.default_rng(0)
    for count in range(1, 45):
        scores = rng.choice([0, 1, 2, 3, np.nan], 40)
        assert top(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


def test_only_a_deep_model_is_capped_by_default(monkeypatch):
    monkeypatch.setattr("tamis.learning.reach.DEEP_CAP", 10)
    query = query_of(np.random.default_rng(0).normal(size=(40, 3)), size=3)
    for model, options, read in (
        (Linear(), {}, 40),
        (Network(), {}, 10),
        (Network(), {"max_candidates": 0}, 40),
    ):
        note = select("entropy", replace(query, model=model), options).note
        assert model.items_read == read
        assert note.startswith("Approximate") == (read == 10)


def test_an_llm_is_asked_about_the_same_few_items_in_each_round():
    asked = []

    def difficulty(texts):
        asked.extend(texts)
        return np.full(len(texts), 3)

    vectors = np.random.default_rng(0).normal(size=(800, 3))
    query = query_of(
        vectors, kind="score", size=4, language_models=LanguageModels(None, difficulty)
    )
    chosen = picks("genai-difficulty", query)
    assert len(asked) == 500
    picks("genai-difficulty", replace(query, candidates=np.setdiff1d(query.candidates, chosen)))
    assert len(set(asked)) == 504


@pytest.mark.parametrize(
    ("name", "advice"), [("alps", "masked language model"), ("genai-difficulty", "endpoint")]
)
def test_a_missing_language_model_says_what_to_set_up(name, advice):
    with pytest.raises(TamisError, match=advice):
        select(name, query_of([1, 2], kind="score"), {})


def test_unknown_names_and_options():
    with pytest.raises(TamisError, match="Choose one of: random, "):
        select("entrpy", query_of([1, 2]), {})
    with pytest.raises(TamisError, match="“aggregation” of entropy"):
        select("entropy", query_of([1, 2]), {"aggregation": "median"})


def test_an_alias_is_found_but_not_listed():
    Method("quick-classifier", "margin").check("class")
    assert STRATEGIES["margin"] is STRATEGIES.get("margin") is STRATEGIES["breaking-ties"]
    assert "margin" not in list(STRATEGIES)


@pytest.mark.parametrize("name", ["dbal", "vog", "batchbald", "data-map"])
def test_a_pair_that_cannot_work_names_one_that_can(name):
    with pytest.raises(TamisError, match="Choose the learner fine-tune"):
        Method("quick-classifier", name).check("class")
    Method("fine-tune", name).check("class")

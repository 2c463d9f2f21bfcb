"""What every row of the table must do, for each kind that it declares."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tamis.learning.strategies.select import select
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES
from tamis.learning.task import Evidence, Labels
from tests.learning.strategies.queries import (
    LANGUAGE_MODELS,
    Network,
    pool_of,
    query_of,
    random_texts,
)

pytestmark = [
    pytest.mark.parametrize(
        ("name", "kind"), [(row.name, kind) for row in STRATEGIES.values() for kind in row.kinds]
    ),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]

ITEMS = 60
ANSWERED = np.arange(0, 48, 6)


@cache
def pool(kind, identical=False):
    rng = np.random.default_rng(0)
    ids = rng.permutation(1000)[:ITEMS]
    if identical:
        return pool_of(np.ones((ITEMS, 6)), ["the very same text"] * ITEMS, kind, ids)
    return pool_of(rng.normal(size=(ITEMS, 6)), random_texts(ITEMS), kind, ids)


def evidence(kind):
    if kind == "class":
        given = Labels(np.arange(ITEMS), np.arange(ITEMS) % 3)
        return Evidence(Labels(ANSWERED, np.arange(len(ANSWERED)) % 3), given)
    if kind == "score":
        return Evidence(Labels(ANSWERED, np.ones((len(ANSWERED), 2))))
    return Evidence(Labels(ANSWERED, np.fromiter([((0, 3, 0),)] * len(ANSWERED), object)))


def trained(kind, *, identical=False, size=7, seed=0):
    return query_of(
        pool=pool(kind, identical),
        labelled=ANSWERED,
        evidence=evidence(kind),
        kind=kind,
        size=size,
        seed=seed,
        model=Network(kind),
        language_models=LANGUAGE_MODELS,
    )


def second_round(name, query, **options):
    """Memory goes through a file between the rounds, as it does in a project."""
    select(name, replace(query, model=Network(query.task.kind, seed=1)), options)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **query.memory)
    file.seek(0)
    selection = select(name, replace(query, memory=dict(np.load(file))), options)
    assert_valid(selection, query)
    return selection


def assert_valid(selection, query):
    assert selection.rows.dtype == np.int64
    assert len(set(selection.rows)) == len(selection.rows) == min(query.size, len(query.candidates))
    assert np.isin(selection.rows, query.candidates).all()


def test_ranks_distinct_candidates_and_repeats_with_its_seed(name, kind):
    first, again = (second_round(name, trained(kind)) for _ in range(2))
    assert first.note == ""
    assert first.rows.tolist() == again.rows.tolist()


@pytest.mark.parametrize("left", [0, 1, 2, 11])
def test_exhausted_pool(name, kind, left):
    query = trained(kind, size=30)
    selection = second_round(name, replace(query, candidates=query.candidates[:left]))
    assert "ran out" not in selection.note or name == "data-map"


def test_no_labels_yet(name, kind):
    query = query_of(pool=pool(kind), kind=kind, size=7, language_models=LANGUAGE_MODELS)
    selection = select(name, query, {})
    assert_valid(selection, query)
    waits = bool(STRATEGIES[name].needs & {"labels", *FROM_LEARNER})
    assert selection.note.startswith("Picked at random, because") == waits


@pytest.mark.parametrize("skip", [True, False])
def test_identical_texts(name, kind, skip):
    second_round(name, trained(kind, identical=True), skip_near_duplicates=skip)


def test_capped_candidates(name, kind):
    selection = second_round(name, trained(kind), max_candidates=20)
    assert ("Approximate: ranked a random 20 of 52" in selection.note) == (name != "random")

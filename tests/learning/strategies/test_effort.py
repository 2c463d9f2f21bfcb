from dataclasses import replace

import numpy as np
import pytest

from tamis.learning import reach
from tamis.learning.features.pool import Pool
from tamis.learning.model import Prediction
from tamis.learning.strategies import effort
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.select import select
from tamis.learning.task import Evidence, Passage, Task

TASK = Task("spans", "entities", ("name",))


class Doubtful:
    """Sure of every word but a question mark."""

    def __init__(self):
        self.words_read = 0

    def predict(self, pool, rows):
        texts = [passage.text.split() for passage in pool.passages(rows)]
        doubt = np.array([0.5 * (word == "?") for text in texts for word in text])
        self.words_read += len(doubt)
        probabilities = np.column_stack([1 - doubt, doubt, 0 * doubt])
        starts = np.cumsum([0, *map(len, texts)])
        return Prediction(np.empty(len(rows), object), np.ones(len(rows)), probabilities, starts)


def pick(texts, size, model):
    pool = Pool.from_passages([Passage(text) for text in texts], TASK)
    rng = np.random.default_rng(0)
    return effort.select(Query(TASK, pool, Evidence(), np.arange(len(texts)), size, rng, model))


def test_ranks_by_doubt_for_each_word_read():
    # .5/6, 0/5, 2/49 and 1.5/10
    texts = ["?", "", "? ? ? ?" + " w" * 40, "? ? ? w w"]
    assert pick(texts, 4, Doubtful()).tolist() == [3, 0, 2, 1]


@pytest.mark.parametrize("name", ["uncertainty-per-word", "entropy"])
def test_reads_a_bounded_number_of_words_yet_fills_the_batch(monkeypatch, name):
    monkeypatch.setattr(reach, "SAMPLE_WORDS", 20)
    pool, model = Pool.from_passages([Passage("? w")] * 100, TASK), Doubtful()
    query = Query(TASK, pool, Evidence(), np.arange(100), 3, np.random.default_rng(0), model)
    picked = select(name, query, {})
    assert (len(picked.rows), model.words_read) == (3, 20)
    assert picked.note.startswith("Approximate: ranked a random 10 of 100")
    assert len(set(select(name, replace(query, size=30), {}).rows)) == 30

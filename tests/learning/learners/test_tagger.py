from dataclasses import replace

import numpy as np
import pytest

from tamis.kinds import kind_of
from tamis.learning.evaluation.metrics import entity_f1
from tamis.learning.features.pool import Pool
from tamis.learning.learners import tagger
from tamis.learning.model import Training
from tamis.learning.tags import spans_to_tags
from tamis.learning.task import Evidence, Labels, Passage, Task

TASK = Task("spans", "entities", ("person", "place"))
ROWS = np.arange(120)
UNSEEN = ROWS[60:]


def pool_of(texts):
    return Pool.from_passages([Passage(text) for text in texts], TASK)


def values_of(spans):
    return kind_of(TASK).to_array(spans)


@pytest.fixture(scope="module")
def sentences():
    """Every name is new, so only its shape and its neighbours can give it away."""
    rng = np.random.default_rng(0)
    texts, spans = [], []
    for _ in ROWS:
        text, marked = "👍🏽 Today", []
        for label, cue in rng.permutation([("person", "we met"), ("place", "it rained in")]):
            names = ["".join(rng.choice(list("abdeikmor"), 5)).title() for _ in range(2)]
            name = " ".join(names[: rng.integers(1, 3)])
            text += f" {cue} {name}"
            marked.append([len(text) - len(name), len(text), str(label)])
            text += ",\r\n"
        texts.append(text)
        spans.append(marked)
    return pool_of(texts), values_of(spans)


def fit(pool, answered, given=None):
    evidence = Evidence(answered, given or Labels())
    return tagger.fit(Training(TASK, pool, evidence, np.random.default_rng(0)))


def first(count, values):
    return Labels(ROWS[:count], values[:count])


def f1(model, pool, values):
    return entity_f1(values[UNSEEN], model.predict(pool, UNSEEN).values)


def swapped(values):
    other = TASK.labels[::-1]
    return values_of([[[start, end, other[k]] for start, end, k in spans] for spans in values])


def test_finds_new_names_with_no_encoder(sentences):
    pool, values = sentences
    model = fit(pool, first(40, values))
    assert f1(model, pool, values) > 0.95
    prediction = model.predict(pool, UNSEEN)
    assert np.allclose(prediction.probabilities.sum(axis=1), 1)
    assert not prediction.probabilities[prediction.word_starts[:-1], 2::2].any()
    assert 0.5 < prediction.confidence.mean() < 1


def test_reads_the_word_vectors():
    rng = np.random.default_rng(0)
    pool = pool_of(["w w w w w w"] * len(ROWS))
    places = zip(rng.integers(5, size=len(ROWS)), rng.choice(TASK.labels, len(ROWS)), strict=True)
    values = values_of([[[2 * word, 2 * word + 3, label]] for word, label in places])
    words = pool.features.words
    tags = np.concatenate([spans_to_tags(spans, words.offsets[:6]) for spans in values])
    vectors = (np.eye(5)[tags] + rng.normal(7, 0.1, (len(tags), 5))).astype(np.float16)
    encoded = Pool(replace(pool.features, words=replace(words, vectors=vectors)), pool.fetch)
    assert f1(fit(encoded, first(30, values)), encoded, values) > 0.95
    assert f1(fit(pool, first(30, values)), pool, values) < 0.4


def test_learns_from_one_long_text(sentences):
    pool, values = sentences
    text, spans = "", []
    for passage, marked in zip(pool.passages(ROWS[:40]), values, strict=False):
        spans += [[len(text) + start, len(text) + end, TASK.labels[k]] for start, end, k in marked]
        text += passage.text
    assert f1(fit(pool_of([text]), first(1, values_of([spans]))), pool, values) > 0.95


def test_only_empty_answers_mark_nothing(sentences):
    pool, _ = sentences
    model = fit(pool, first(2, values_of([[], []])))
    assert not any(model.predict(pool, ROWS).values)


def test_texts_with_no_words(sentences):
    blank = pool_of(["", " \n", "we met Kim,"])
    assert fit(blank, first(2, values_of([[], []]))) is None
    assert fit(blank, Labels()) is None
    model = fit(sentences[0], first(40, sentences[1]))
    prediction = model.predict(blank, np.array([0, 2, 1]))
    assert prediction.values.tolist() == [(), ((7, 10, 0),), ()]
    assert prediction.word_starts.tolist() == [0, 0, 4, 4]
    assert model.predict(blank, ROWS[:2]).confidence.tolist() == [1, 1]
    assert model.predict(blank, ROWS[:0]).probabilities.shape == (0, 5)


def test_given_labels_train_but_answers_outweigh_them(sentences):
    pool, values = sentences
    assert f1(fit(pool, Labels(), first(60, values)), pool, values) > 0.9
    model = fit(pool, first(25, values), first(60, swapped(values)))
    assert f1(model, pool, values) > 0.8


def test_chunks_do_not_change_predictions(sentences, monkeypatch):
    pool, values = sentences
    model = fit(pool, first(10, values))
    whole = model.predict(pool, ROWS)
    monkeypatch.setattr(tagger, "_WORDS_AT_ONCE", 50)
    chunked = model.predict(pool, ROWS)
    assert chunked.values.tolist() == whole.values.tolist()
    assert np.allclose(chunked.probabilities, whole.probabilities, atol=1e-5)


def test_a_saved_model_tags_the_same_in_another_pool(sentences, tmp_path):
    pool, values = sentences
    model = fit(pool, first(10, values))
    model.save(tmp_path)
    other = Pool.from_passages(pool.passages(UNSEEN[:5]), TASK)
    loaded = tagger.load(tmp_path, TASK).predict(other, ROWS[:5])
    assert np.allclose(loaded.probabilities, model.predict(pool, UNSEEN[:5]).probabilities)

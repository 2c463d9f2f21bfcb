"""Small pools and simple models whose every number a test can work out."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from tamis.learning.features.pool import Pool
from tamis.learning.model import Prediction
from tamis.learning.strategies.query import LanguageModels, Query
from tamis.learning.strategies.select import select
from tamis.learning.task import Evidence, Labels, Passage, Task

TASKS = {
    "class": Task("class", "classification", ("a", "b", "c")),
    "score": Task("score", "essay", scale=(0, 3), traits=("ideas", "style")),
    "spans": Task("spans", "entities", ("PER", "LOC")),
}


def random_texts(count, seed=0):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(400)]
    return [" ".join(rng.choice(words, rng.integers(3, 9))) for _ in range(count)]


def pool_of(vectors, texts=None, kind="class", ids=None):
    vectors = np.array(vectors, np.float16).reshape(len(vectors), -1)
    passages = [Passage(text) for text in texts or random_texts(len(vectors))]
    features = Pool.from_passages(passages, TASKS[kind]).features
    ids = features.ids if ids is None else np.array(ids)
    by_id = dict(zip(ids.tolist(), passages, strict=True))
    return Pool(replace(features, ids=ids, embedding=vectors), lambda ids: [by_id[i] for i in ids])


def classes(probabilities):
    probabilities = np.array(probabilities, float)
    return Prediction(probabilities.argmax(axis=1), probabilities.max(axis=1), probabilities)


def words(*items):
    """A prediction for spans, from each item's list of word probabilities."""
    starts = np.cumsum([0, *map(len, items)])
    flat = np.array([word for item in items for word in item], float)
    return Prediction(np.empty(len(items), object), np.ones(len(items)), flat, starts)


def scores(means, deviation=None):
    means = np.array(means, float).reshape(len(means), -1)
    probabilities = softmax(-((np.arange(4) - means[..., None]) ** 2), axis=-1)
    spread = None if deviation is None else np.full(means.shape, deviation)
    return Prediction(means.round(), np.ones(len(means)), probabilities, None, means, spread)


def query_of(vectors=None, prediction=None, *, labelled=(), size=1, kind="class", seed=0, **rest):
    """Every row that is not labelled is a candidate."""
    pool = rest.pop("pool", None)
    if pool is None:
        pool = pool_of(np.ones(len(prediction.values)) if vectors is None else vectors, kind=kind)
    labelled = np.array(labelled, np.int64)
    candidates = np.setdiff1d(np.arange(len(pool)), labelled)
    candidates = candidates[np.argsort(pool.ids[candidates])]
    rng = np.random.default_rng(seed)
    evidence = rest.pop("evidence", None) or Evidence(Labels(labelled, labelled % 2))
    task = TASKS[kind]
    return Query(task, pool, evidence, candidates, size, rng, pool_prediction=prediction, **rest)


def picks(name, query, **options):
    """What the rule itself picks."""
    return select(name, query, {"skip_near_duplicates": False, **options}).rows.tolist()


@dataclass
class Linear:
    """A random linear model over the embedding."""

    kind: str = "class"
    seed: int = 0
    items_read: int = 0

    def predict(self, pool, rows, mask=1):
        self.items_read += len(rows)
        inputs = pool.embedding(rows) * mask
        logits = inputs @ np.random.default_rng(self.seed).normal(size=(inputs.shape[1], 5))
        if self.kind == "class":
            return classes(softmax(logits[:, :3], axis=1))
        if self.kind == "score":
            return scores(1.5 + logits[:, :2] / 2, 0.6)
        counts = np.diff(pool.features.words.starts)[rows]
        by_word = [
            softmax([np.roll(row, word) / (1 + word) for word in range(count)], axis=1)
            for row, count in zip(logits, counts, strict=True)
        ]
        return words(*by_word)


class Network(Linear):
    """Also gives all that a deep model gives."""

    def head_input(self, pool, rows):
        return np.tanh(pool.embedding(rows))

    def dropout_samples(self, pool, rows, passes, seed):
        masks = np.random.default_rng(seed).random((passes, pool.embedding(rows).shape[1])) > 0.3
        return (self.predict(pool, rows, mask).probabilities for mask in masks)

    def gradient_variance(self, pool, rows, labels, *, deviation=False):
        variance = pool.embedding(rows)[np.arange(len(rows)), labels] ** 2
        return np.sqrt(variance) if deviation else variance

    def training_dynamics(self):
        return np.arange(60), np.random.default_rng(self.seed).random((4, 60))


def _hashes(texts):
    return np.array([zlib.crc32(text.encode()) for text in texts])


LANGUAGE_MODELS = LanguageModels(
    lambda texts, seed: np.array([np.random.default_rng(h).random(128) for h in _hashes(texts)]),
    lambda texts: _hashes(texts) % 6,
)

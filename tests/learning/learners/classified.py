"""Made-up texts whose class shows in a keyword."""

import numpy as np

from tamis.learning.features.pool import Pool
from tamis.learning.learners import classifier
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task


def words(count, seed):
    letters = np.random.default_rng(seed).choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 5))
    return np.array(["".join(word) for word in letters])


def task_of(classes, preset="classification"):
    return Task("class", preset, tuple(f"label {number}" for number in range(classes)))


def pool_of(truth, seed=0, contexts=None):
    filler = np.random.default_rng(seed).choice(words(60, 1), (len(truth), 4))
    texts = [" ".join([*row, key]) for row, key in zip(filler, words(200, 2)[truth], strict=True)]
    passages = list(map(Passage, texts, contexts or [{}] * len(texts)))
    return Pool.from_passages(passages, task_of(2))


def labels_of(values, rows=None):
    rows = np.arange(len(values)) if rows is None else np.asarray(rows)
    return Labels(rows, np.asarray(values, np.int64)[rows])


def fit(task, pool, needs=frozenset(), **evidence):
    training = Training(task, pool, Evidence(**evidence), np.random.default_rng(0), needs=needs)
    return classifier.fit(training)


def predict(model, pool):
    return model.predict(pool, np.arange(len(pool)))

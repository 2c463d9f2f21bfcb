"""Made-up truths and predictions of each kind."""

import numpy as np

from tamis.learning.model import Prediction
from tamis.learning.task import Task

CLASSES = Task("class", "classification", ("common", "middling", "rare"))
SCORES = Task("score", "essay", scale=(1, 5))
SPANS = Task("spans", "entities", ("PER", "LOC"))


def objects(items):
    return np.fromiter(map(tuple, items), object, len(items))


def predicted(values, confidence=0.9):
    return Prediction(values, np.full(len(values), confidence), np.empty(0))


def class_pool(rng, size, skill=2.0):
    shares = np.array([0.7, 0.25, 0.05])
    truth = rng.choice(3, size, p=shares)
    logits = skill * (rng.normal(size=(size, 3)) + skill * np.eye(3)[truth]) + np.log(shares)
    return truth, logits.argmax(1)


def score_pool(rng, size, skill=2.0):
    ability = rng.normal(3, 0.9, (size, 1))
    scores = ability + rng.normal(0, 0.8 / skill, (2, size, 1))
    return tuple(np.rint(scores).clip(1, 5))


def span_pool(rng, size, skill=2.0):
    """Spans come in bunches, and a text that is hard for one of them is hard for all."""
    truth, guesses, eases = [], [], rng.beta(skill, 1, size).tolist()
    for count, ease in zip(rng.geometric(0.55, size) - 1, eases, strict=True):
        gold = [(10 * k, 10 * k + 4, int(rng.random() < 0.05)) for k in range(count)]
        slips = [(s, e + (rng.random() > ease), kind) for s, e, kind in gold if rng.random() < 0.8]
        truth.append(gold)
        guesses.append(slips + [(200, 204, 0)] * (rng.random() < 0.1))
    return objects(truth), objects(guesses)


POOLS = {"class": (CLASSES, class_pool), "score": (SCORES, score_pool), "spans": (SPANS, span_pool)}

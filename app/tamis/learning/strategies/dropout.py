"""Picks the items on which passes with dropout disagree: DBAL and BatchBALD."""

from collections.abc import Iterator

import numpy as np

from tamis.learning.model import GivesDropoutSamples
from tamis.learning.strategies.query import NotReady, Query
from tamis.learning.strategies.ranking import NETWORK_CHUNK, best, chunks, predictions, top
from tamis.learning.strategies.uncertainty import entropy_of
from tamis.learning.task import Array, Rows

_LEAST_KEPT = 2000
_PRODUCTS_PER_CHUNK = 2**17
_GAIN_DECIMALS = 5
"""Gains that agree this far are tied."""


def _samples(query: Query, rows: Rows, passes: int) -> Iterator[Array]:
    """(passes, items, traits, labels) for each chunk. One seed gives all chunks the same masks."""
    if not isinstance(query.model, GivesDropoutSamples):
        raise NotReady("the current model has no dropout")
    seed = int(query.rng.integers(2**31))
    for chunk in chunks(query, rows, NETWORK_CHUNK):
        samples = np.stack(list(query.model.dropout_samples(query.pool, chunk, passes, seed)))
        yield samples.reshape(passes, len(chunk), -1, samples.shape[-1])


def variances(query: Query, passes: int) -> Array:
    samples = _samples(query, query.candidates, passes)
    return np.concatenate([part.var(axis=0).mean(axis=(1, 2)) for part in samples])


def dbal(query: Query, passes: int) -> Rows:
    return best(query, variances(query, passes))


class JointLabels:
    """The labels that the picks so far might get: all combinations, or a sample if too many."""

    def __init__(self, samples: Array, most: int, rng: np.random.Generator) -> None:
        """`samples` is (passes, items, labels)."""
        self._samples = samples.astype(np.float32)
        self._noise = entropy_of(self._samples).mean(axis=0)
        self._most, self._rng = most, rng
        passes = len(samples)
        # For each combination: its chance, and the chance of each pass given it.
        self._chances = np.ones(1)
        self._beliefs = np.full((1, passes), 1 / passes)
        self._sampled = False

    def gains(self) -> Array:
        """What each item would add to the mutual information between labels and passes."""
        passes, items, labels = self._samples.shape
        step = max(1, _PRODUCTS_PER_CHUNK // (len(self._chances) * labels))
        beliefs = self._beliefs.astype(np.float32)
        entropies = []
        for start in range(0, items, step):
            block = self._samples[:, start : start + step].reshape(passes, -1)
            expected = (beliefs @ block).reshape(len(beliefs), -1, labels)
            entropies.append(self._chances @ entropy_of(expected))
        return np.concatenate(entropies) - self._noise

    def add(self, item: int) -> None:
        by_pass = self._samples[:, item].astype(np.float64)
        passes, labels = by_pass.shape
        if not self._sampled and len(self._chances) * labels > self._most:
            each = self._most // passes
            self._sampled = True
            drawn = self._draw((self._chances[:, None] * self._beliefs).T, each)
            self._beliefs, self._chances = self._beliefs[drawn], np.full(len(drawn), 1 / len(drawn))
        if not self._sampled:
            joint = (self._beliefs[:, None] * by_pass.T).reshape(-1, passes)
            self._chances = np.repeat(self._chances, labels) * joint.sum(axis=1)
        else:
            joint = self._beliefs * by_pass.T[self._draw(by_pass, len(self._chances) // passes)]
        self._beliefs = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
        # Tiny beliefs would turn subnormal in single precision, which is very slow.
        self._beliefs[self._beliefs < 1e-12] = 0

    def _draw(self, weights: Array, each: int) -> Array:
        """Draws `each` columns by the weights of each pass."""
        return np.concatenate([self._rng.choice(len(w), each, p=w / w.sum()) for w in weights])


def batchbald(query: Query, passes: int, configurations: int) -> Iterator[int]:
    entropies = np.concatenate(
        [entropy_of(p.probabilities).reshape(len(p.values), -1).sum(1) for p in predictions(query)]
    )
    kept = max(len(entropies) // 10, _LEAST_KEPT, query.batch)
    rows = query.candidates[np.sort(top(entropies, kept))]
    samples = np.concatenate(list(_samples(query, rows, passes)), axis=1)
    traits = [JointLabels(trait, configurations, query.rng) for trait in np.moveaxis(samples, 2, 0)]

    def gains() -> Array:
        return np.sum([trait.gains() for trait in traits], axis=0).round(_GAIN_DECIMALS)

    current = gains()
    free = top(current, len(rows))
    while len(free) and current[free].max() > 0:
        pick = free[current[free].argmax()]
        yield rows[pick]
        query.progress(min((len(rows) - len(free)) / query.batch, 1), "Picking items")
        free = free[free != pick]
        for trait in traits:
            trait.add(pick)
        current = gains()
    # The picks already tell the passes apart, so the rest follow in order of their own score.
    yield from rows[free]

"""The quick tagger: a conditional random field over cached word vectors and spelling."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize
from scipy.sparse import csr_array

from tamis.learning.features.halves import widened
from tamis.learning.features.pool import Pool, Words
from tamis.learning.features.spelling import spelling_columns
from tamis.learning.learners.crf import Chains, loss_and_gradients, posterior
from tamis.learning.learners.tag_scores import Factors, WordInputs
from tamis.learning.learners.trusted import training_labels
from tamis.learning.model import Prediction, Training, ragged_index
from tamis.learning.tags import spans_to_tags, tags_to_spans
from tamis.learning.task import Array, Progress, Rows, Task

_FILE = "tagger.safetensors"
_MOST_WORDS = 70_000
_MOST_CLUES = 8000
"""The commonest are kept, which bounds the size of a saved model."""
_WORDS_AT_ONCE = 8192
_CHAIN_LENGTH = 64
_GIVEN_WEIGHT = 0.3
_ITERATIONS, _ITERATIONS_FOR_MANY, _MANY_WORDS = 35, 25, 40_000
_VECTOR_SCALE = 6.0
_SPELLING_SCALE = 0.7


@dataclass(frozen=True)
class Tagger:
    centre: Array
    scale: Array
    """Both are empty with no encoder."""
    clues: Array
    """The spelling columns that have weights, sorted."""
    threshold: Array
    """A span is marked when its probability passes this."""
    weights: Array
    """(vector width + clues, factors)"""
    transitions: Array

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        starts = np.concatenate([[0], np.cumsum(word_counts(pool, rows))])
        values, confidence = np.empty(len(rows), object), np.empty(len(rows))
        probabilities = np.empty((starts[-1], len(self.transitions)), np.float32)
        factors, weights = Factors(len(self.transitions)), self.weights.astype(np.float32)
        for chunk in _chunks(starts):
            words, spelling = _read(pool, rows[chunk])
            chains = Chains(words.starts)
            scores = factors.scores(self.inputs(words, spelling, chains), weights)
            result = posterior(chains, scores, self.transitions)
            tags = result.likely_tags(self.threshold.item())
            confidence[chunk] = result.chance_of(tags)
            probabilities[starts[chunk.start] : starts[chunk.stop]] = result.marginals
            for item, (first, stop) in enumerate(pairwise(words.starts.tolist()), chunk.start):
                values[item] = tags_to_spans(tags[first:stop], words.offsets[first:stop])
        return Prediction(values, confidence, probabilities, starts)

    def inputs(self, words: Words, spelling: Array, texts: Chains) -> WordInputs:
        vectors = np.empty((len(spelling), 0), np.float32)
        if words.vectors is not None:
            vectors = widened(words.vectors[:])
            vectors -= self.centre
            vectors *= self.scale
        columns = np.searchsorted(self.clues, spelling).clip(max=len(self.clues) - 1)
        known = (self.clues[columns] == spelling) * np.float32(_SPELLING_SCALE)
        starts = np.arange(len(spelling) + 1) * spelling.shape[1]
        clues = csr_array((known.ravel(), columns.ravel(), starts), (len(known), len(self.clues)))
        return WordInputs(vectors, clues, texts.place[:, None] > 0)

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / _FILE, {"format": "1"})


def load(folder: Path, task: Task) -> Tagger:
    return Tagger(**load_file(folder / _FILE))


def fit(training: Training) -> Tagger | None:
    pool = training.pool
    labels, imported = training_labels(training.evidence, training.rng)
    lengths = word_counts(pool, labels.rows)
    if not lengths.any():
        return None
    labels = labels.take(np.cumsum(lengths) - lengths < _MOST_WORDS)
    words, spelling = _read(pool, labels.rows)
    offsets = np.split(words.offsets, words.starts[1:-1])
    tags = np.concatenate(list(map(spans_to_tags, labels.values, offsets)))
    texts = Chains(words.starts)
    trust = np.where(imported, _GIVEN_WEIGHT, 1.0)[texts.owner]

    centre, scale = pool.memo("word vector scale", lambda: _standardisation(pool))
    clues, counts = np.unique(spelling, return_counts=True)
    clues = np.sort(clues[np.argsort(-counts, kind="stable")[:_MOST_CLUES]])
    threshold = np.array([_threshold(trust @ (tags % 2))])
    model = Tagger(centre, scale, clues, threshold, np.empty(0), np.empty(0))
    weights, transitions = _most_probable(
        Factors(2 * len(training.task.labels) + 1),
        model.inputs(words, spelling, texts),
        _shortened(texts, tags),
        tags,
        trust,
        training.progress,
    )
    return replace(model, weights=weights.astype(np.float16), transitions=transitions)


def word_counts(pool: Pool, rows: Rows) -> Array:
    assert pool.features.words is not None
    starts = pool.features.words.starts
    return starts[rows + 1] - starts[rows]


def _most_probable(
    factors: Factors,
    inputs: WordInputs,
    chains: Chains,
    tags: Array,
    trust: Array,
    progress: Progress,
) -> tuple[Array, Array]:
    """The weights and the transition scores."""
    shape = (inputs.vectors.shape[1] + inputs.spelling.shape[1], factors.count)

    def unpack(flat: Array) -> tuple[Array, Array]:
        weights, links = np.split(flat, [np.prod(shape)])
        transitions = factors.transitions(links.reshape(factors.links))
        return weights.reshape(shape).astype(np.float32), transitions

    def objective(flat: Array) -> tuple[float, Array]:
        weights, transitions = unpack(flat)
        scores = factors.scores(inputs, weights)
        loss, by_score, by_transition = loss_and_gradients(chains, scores, transitions, tags, trust)
        by_weight = factors.weight_gradient(inputs, by_score)
        gradient = np.append(by_weight, factors.link_gradient(by_transition))
        return loss + flat @ flat / 2, gradient + flat

    iterations = _ITERATIONS if len(tags) < _MANY_WORDS else _ITERATIONS_FOR_MANY
    steps = iter(range(iterations + 1))
    found = minimize(
        objective,
        np.zeros(np.prod(shape) + np.prod(factors.links)),
        jac=True,
        method="L-BFGS-B",
        callback=lambda _: progress(next(steps) / iterations, "Training"),
        options={"maxiter": iterations, "maxcor": 5},
    )
    return unpack(found.x)


def _threshold(spans_seen: float) -> float:
    """F1 peaks near half its own value (Lipton et al., 2014), and so rises with the examples."""
    return max(0.1, 0.3 * spans_seen / (spans_seen + 150)) if spans_seen else 0.5


def _shortened(texts: Chains, tags: Array) -> Chains:
    """Each step along a chain costs time, so long texts are cut between words outside any span."""
    cuts = (texts.place % _CHAIN_LENGTH == 0) & (tags == 0) & (np.roll(tags, 1) == 0)
    return Chains(np.union1d(texts.starts, np.flatnonzero(cuts)))


def _chunks(starts: Array) -> Iterator[slice]:
    edges = np.unique(starts[:-1] // _WORDS_AT_ONCE, return_index=True)[1].tolist()
    return (slice(first, stop) for first, stop in pairwise([*edges, len(starts) - 1]))


def _read(pool: Pool, rows: Rows) -> tuple[Words, Array]:
    assert pool.features.words is not None
    words = pool.features.words.take(rows)
    texts = [passage.text for passage in pool.passages(rows)]
    return words, spelling_columns(texts, words.starts, words.offsets)


def _standardisation(pool: Pool) -> tuple[Array, Array]:
    words = pool.features.words
    if words is None or words.vectors is None:
        return np.empty(0, np.float32), np.empty(0, np.float32)
    sample, _ = ragged_index(words.starts, pool.sample[np.argsort(pool.ids[pool.sample])])
    vectors = words.vectors[sample[:: len(sample) // 2000 + 1]].astype(np.float32)
    variance = vectors.var(axis=0)
    variance += 0.01 * variance.mean() + 1e-6
    return vectors.mean(axis=0), _VECTOR_SCALE / np.sqrt(variance * len(variance))

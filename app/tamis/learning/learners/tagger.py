"""The quick tagger: a conditional random field over cached word vectors and spelling."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize
from scipy.sparse import csr_array

from tamis.learning.features.pool import Pool, Words
from tamis.learning.features.spelling import spelling_columns
from tamis.learning.learners.crf import Chains, loss_and_gradients, posterior
from tamis.learning.learners.trusted import training_labels
from tamis.learning.model import Prediction, Training, ragged_index
from tamis.learning.tags import spans_to_tags, tags_to_spans
from tamis.learning.task import Array, Rows, Task

_MOST_WORDS = 100_000
_WORDS_AT_ONCE = 8192
_LONGEST_CHAIN = 64
_GIVEN_WEIGHT = 0.3
_ITERATIONS = 40
_THRESHOLD = 0.2

# Prior standard deviations.
_VECTOR_SCALE = 5.0
_SPELLING_SCALE = 0.4
_NEIGHBOUR_SCALE = 0.5
_TRANSITION_SCALE = 1.0
_TAG_SCALE = 0.4
_TYPE_SCALE = 1.0
_EDGE_SCALE = 0.7


@dataclass(frozen=True)
class Tagger:
    centre: Array
    scale: Array
    """Both are empty with no encoder."""
    clues: Array
    """The spelling columns seen in training, sorted."""
    weights: Array
    """(vector width + clues, factors)"""
    transitions: Array

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        lengths = _lengths(pool, rows)
        starts = np.concatenate([[0], np.cumsum(lengths)])
        values, confidence = np.empty(len(rows), object), np.empty(len(rows))
        probabilities = np.empty((starts[-1], len(self.transitions)), np.float32)
        coding, weights = _coding(len(self.transitions)), self.weights.astype(np.float32)
        for chunk in _chunks(starts):
            words, spelling = _read(pool, rows[chunk])
            chains = Chains(words.starts)
            scores = _scores(self.inputs(words, spelling), weights, coding, chains.place > 0)
            result = posterior(chains, scores, self.transitions)
            tags = result.likely_tags(_THRESHOLD)
            confidence[chunk] = result.chance_of(tags)
            probabilities[starts[chunk.start] : starts[chunk.stop]] = result.marginals
            for item, (first, stop) in enumerate(pairwise(words.starts.tolist()), chunk.start):
                values[item] = tags_to_spans(tags[first:stop], words.offsets[first:stop])
        return Prediction(values, confidence, probabilities, starts)

    def inputs(self, words: Words, spelling: Array) -> tuple[Array, csr_array]:
        vectors = np.empty((len(spelling), 0), np.float32)
        if words.vectors is not None:
            vectors = words.vectors[:].astype(np.float32)
            vectors -= self.centre
            vectors *= self.scale
        columns = np.searchsorted(self.clues, spelling).clip(max=len(self.clues) - 1)
        known = (self.clues[columns] == spelling) * np.float32(_SPELLING_SCALE)
        starts = np.arange(len(spelling) + 1) * spelling.shape[1]
        shape = (len(spelling), len(self.clues))
        return vectors, csr_array((known.ravel(), columns.ravel(), starts), shape=shape)

    def save(self, folder: Path) -> None:
        save_file(vars(self), folder / "tagger.safetensors", {"format": "1"})


def load(folder: Path, task: Task) -> Tagger:
    return Tagger(**load_file(folder / "tagger.safetensors"))


def fit(training: Training) -> Tagger | None:
    pool = training.pool
    labels, imported = training_labels(training.evidence, training.rng)
    lengths = _lengths(pool, labels.rows)
    labels = labels.take(np.cumsum(lengths) - lengths < _MOST_WORDS)
    if not lengths.any():
        return None
    words, spelling = _read(pool, labels.rows)
    offsets = np.split(words.offsets, words.starts[1:-1])
    tags = np.concatenate(list(map(spans_to_tags, labels.values, offsets)))
    texts = Chains(words.starts)
    trust = np.where(imported, _GIVEN_WEIGHT, 1.0)[texts.owner]
    # Steps cost time, so long texts are cut, but only between two words outside any span.
    cuts = (texts.place % _LONGEST_CHAIN == 0) & (tags == 0) & (np.roll(tags, 1) == 0)
    chains = Chains(np.union1d(words.starts, np.flatnonzero(cuts)))

    size = 2 * len(training.task.labels) + 1
    coding = _coding(size)
    centre, scale = pool.memo("word vector scale", lambda: _standardisation(pool))
    model = Tagger(centre, scale, np.unique(spelling), np.empty(0), np.empty(0))
    inputs, follows = model.inputs(words, spelling), texts.place > 0
    shape = (len(centre) + len(model.clues), coding.shape[1])
    shared = _TRANSITION_SCALE * np.vstack([coding[0], np.eye(size)[:1]])
    links = len(shared)

    def unpack(flat: Array) -> tuple[Array, Array]:
        linking = np.vstack([shared, np.ones(size)]).T @ flat[: links * (links + 1)].reshape(
            -1, links
        )
        return flat[links * (links + 1) :].reshape(shape).astype(np.float32), linking @ shared

    def objective(flat: Array) -> tuple[float, Array]:
        weights, transitions = unpack(flat)
        scores = _scores(inputs, weights, coding, follows)
        loss, by_score, by_transition = loss_and_gradients(chains, scores, transitions, tags, trust)
        by_link = np.vstack([shared, np.ones(size)]) @ by_transition @ shared.T
        by_weight = _weight_gradient(inputs, by_score, coding, follows)
        return loss + flat @ flat / 2, np.concatenate([by_link.ravel(), by_weight.ravel()]) + flat

    start = np.zeros(links * (links + 1) + shape[0] * shape[1])
    found = minimize(
        objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}
    )
    weights, transitions = unpack(found.x)
    return replace(model, weights=weights.astype(np.float16), transitions=transitions)


def _lengths(pool: Pool, rows: Rows) -> Array:
    assert pool.features.words is not None
    starts = pool.features.words.starts
    return starts[rows + 1] - starts[rows]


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


def _coding(size: int) -> Array:
    """(own, previous and next word; factors; tags): what each factor adds to each tag's score.

    Tags share factors, so one example of a type also teaches where any span begins and ends.
    """
    tags = np.arange(size)
    types = np.arange(1, size // 2 + 1)[:, None] == (tags + 1) // 2
    edges = _EDGE_SCALE * np.array([tags % 2 == 1, (tags % 2 == 0) & (tags > 0)])
    shared = np.vstack([tags > 0, edges, _TYPE_SCALE * types])
    own = np.vstack([shared, _TAG_SCALE * np.eye(size)[1:]])
    coding = np.zeros((3, len(own) + 2 * len(shared), size), np.float32)
    coding[0, : len(own)] = own
    coding[1, len(own) : -len(shared)] = coding[2, -len(shared) :] = _NEIGHBOUR_SCALE * shared
    return coding


def _scores(
    inputs: tuple[Array, csr_array], weights: Array, coding: Array, follows: Array
) -> Array:
    vectors, spelling = inputs
    width = vectors.shape[1]
    own, to_next, to_previous = (vectors @ weights[:width] + spelling @ weights[width:]) @ coding
    own[1:] += to_next[:-1] * follows[1:, None]
    own[:-1] += to_previous[1:] * follows[1:, None]
    return own


def _weight_gradient(
    inputs: tuple[Array, csr_array], by_score: Array, coding: Array, follows: Array
) -> Array:
    by_score = by_score.astype(np.float32)
    by_factor = by_score @ coding[0].T
    by_factor[:-1] += (by_score[1:] * follows[1:, None]) @ coding[1].T
    by_factor[1:] += (by_score[:-1] * follows[1:, None]) @ coding[2].T
    return np.vstack([block.T @ by_factor for block in inputs])

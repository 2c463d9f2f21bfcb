"""The quick scorer: Gaussian-process regression, with an ordered probit on top.

Every kernel is an inner product of features, so the model is kept as plain weights.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from tamis.learning.features.extract import FEATURE_VERSION
from tamis.learning.features.pool import Features, Pool
from tamis.learning.learners import ordinal
from tamis.learning.learners.gaussian_process import gram, kernel_weights, solve
from tamis.learning.learners.scorer_inputs import DENSE_BLOCKS, EMBEDDING, LENGTH, Inputs, sample_of
from tamis.learning.learners.trusted import training_labels
from tamis.learning.model import OutdatedModel, Prediction, Training
from tamis.learning.task import Array, Labels, Rows, Task
from tamis.learning.threads import in_threads

_FILE = "scorer.safetensors"
_VERSIONS = {"format": "2", "features": str(FEATURE_VERSION)}
_TUNING_LABELS = 300
_EXACT_LABELS, _GROUP_LABELS = 1500, 600
"""More labels are split into groups whose models are averaged (Zhang et al., 2013)."""
_MOST_LABELS = 15_000

# Shares of the scores' variance before any label is seen, in the order of `_Group.kernels`:
# length, curve, surface, embedding, character and word n-grams, offset, noise, given labels' noise.
_TYPICAL_SHARES = np.array([0.05, 0.03, 0.02, 0.05, 0.05, 0.1, 1.0, 0.3, 0.3])
_NOISE = slice(-2, None)
_TYPICAL_LENGTH_SLOPE = 0.4
"""Longer texts are expected to score higher, until the labels say otherwise."""


class Regression(NamedTuple):
    """One column for each trait. It predicts steps above the lowest score."""

    dense_weights: Array
    ngram_weights: Array
    bias: Array


@dataclass(frozen=True)
class Scale:
    """Turns the regression into scores. One row for each trait."""

    points: Array
    cuts: Array
    noise: Array
    novelty: Array
    """A text's length and surface measures, times this, tell how unlike the scored texts it is."""
    middle: Array
    stretch: Array


@dataclass(frozen=True)
class Scorer:
    inputs: Inputs
    regression: Regression
    scale: Scale

    def head_input(self, pool: Pool, rows: Rows) -> Array:
        return self.inputs.dense(pool.features, rows)

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        scale = self.scale
        latent, leverage = _regress(self.inputs, self.regression, scale.novelty, pool, rows)
        probabilities = ordinal.chances(latent, scale.cuts, scale.noise * leverage[:, None])
        levels = np.arange(len(scale.points))
        mean = probabilities @ levels
        deviation = np.sqrt(np.maximum(probabilities @ levels**2 - mean**2, 1e-6))
        awarded = np.round(scale.middle + (mean - scale.middle) * scale.stretch)
        awarded = awarded.clip(0, levels[-1]).astype(np.int64)
        confidence = np.take_along_axis(probabilities, awarded[..., None], axis=2).prod(axis=(1, 2))
        return Prediction(
            scale.points[awarded],
            confidence,
            probabilities,
            None,
            scale.points[0] + mean,
            deviation,
        )

    def save(self, folder: Path) -> None:
        arrays = vars(self.inputs) | self.regression._asdict() | vars(self.scale)
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        save_file(arrays, folder / _FILE, _VERSIONS)


def load(folder: Path, task: Task) -> Scorer:
    with safe_open(folder / _FILE, "numpy") as file:
        if file.metadata() != _VERSIONS:
            raise OutdatedModel
    arrays = load_file(folder / _FILE)
    return Scorer(
        Inputs(*(arrays[field.name] for field in fields(Inputs))),
        Regression(*(arrays[name] for name in Regression._fields)),
        Scale(*(arrays[field.name] for field in fields(Scale))),
    )


def fit(training: Training) -> Scorer | None:
    pool, (low, high) = training.pool, training.task.scale
    labels, imported = training_labels(training.evidence, training.rng)
    if not (count := min(len(labels), _MOST_LABELS)):
        return None
    inputs = pool.memo("scorer inputs", lambda: Inputs.of(pool))
    labels = Labels(labels.rows[:count], labels.values[:count] - low)
    groups = 1 if count <= _EXACT_LABELS else -(-count // _GROUP_LABELS)
    centre = labels.values.mean(axis=0)
    spread = np.sqrt(labels.values.var(axis=0) + ((high - low + 1) / 4) ** 2 / count)

    # Answers come first and groups take turns, so each group has its share of them.
    parts = [slice(number, count, groups) for number in range(groups)]
    dense = pool.sweep(labels.rows, inputs.width, inputs.dense)
    # In the pool's order, the rows need not be copied once more to be put in another.
    stored, place = np.unique(labels.rows, return_inverse=True)
    ngrams = inputs.ngrams(pool.features, stored)

    def group(part: slice) -> _Group:
        targets = (labels.values[part] - centre) / spread
        return _Group(
            dense[part], ngrams[place[part]], inputs.ngram_blocks, targets, imported[part]
        )

    first = group(parts[0])
    shares = first.tuned_shares()
    shares[:, _NOISE] /= groups
    training.progress(0.5, "Training")
    solved = [first.solve(shares), *in_threads(lambda part: group(part).solve(shares), parts[1:])]
    optimism = np.empty(labels.values.shape)
    for part, (_, pulled) in zip(parts, solved, strict=True):
        optimism[part] = pulled * spread
    by_dense, by_ngram, bias = (
        np.mean(weights, axis=0) * spread
        for weights in zip(*(one for one, _ in solved), strict=True)
    )
    regression = Regression(by_dense.astype(np.float32), by_ngram.astype(np.float32), centre + bias)

    measures = first.dense[:, : EMBEDDING.start].astype(np.float64)
    precision = groups * measures.T @ measures + 5 * np.eye(measures.shape[1])
    novelty = np.linalg.cholesky(np.linalg.inv(precision))
    labels, is_own = labels.take(slice(_EXACT_LABELS)), ~imported[: min(count, _EXACT_LABELS)]
    rows = np.union1d(labels.rows, sample_of(pool))
    latent, leverage = _regress(inputs, regression, novelty, pool, rows)
    scored = np.searchsorted(rows, labels.rows)
    latent[scored] -= optimism[:_EXACT_LABELS] / groups
    # Cut points should mirror the project's own raters, once there are enough of their scores.
    trusted = is_own if is_own.sum() >= 30 else slice(None)
    traits = []
    for predicted, scores in zip(latent.T, labels.values.T, strict=True):
        cuts, noise = ordinal.fit_cuts(predicted[scored][trusted], scores[trusted], high - low + 1)
        stretch = ordinal.stretch(ordinal.chances(predicted, cuts, noise))
        traits.append((cuts, noise / leverage[scored].mean(), *stretch))
    all_cuts, noises, middles, stretches = map(np.array, zip(*traits, strict=True))
    scale = Scale(np.arange(low, high + 1.0), all_cuts, noises, novelty, middles, stretches)
    return Scorer(inputs, regression, scale)


def _regress(
    inputs: Inputs, regression: Regression, novelty: Array, pool: Pool, rows: Rows
) -> tuple[Array, Array]:
    """The predictions, and the factor by which each text's novelty widens their error."""
    table = inputs.ngram_table(regression.ngram_weights)
    of_measures, of_embedding = np.split(regression.dense_weights, [EMBEDDING.start])

    def read(features: Features, rows: Rows) -> Array:
        measures = inputs.measures(features, rows)
        centred, lengths = inputs.embedding(features, rows)
        latent = measures @ of_measures + (centred @ of_embedding) / lengths
        latent += table.sums(features.presence(rows))
        return np.column_stack([latent, np.square(measures @ novelty).sum(axis=1)])

    read_rows = pool.sweep(rows, len(regression.bias) + 1, read)
    return read_rows[:, :-1] + regression.bias, np.sqrt(1 + read_rows[:, -1])


class _Group:
    """Few enough labels to solve exactly."""

    def __init__(
        self,
        dense: Array,
        ngrams: csr_array,
        ngram_blocks: tuple[slice, slice],
        targets: Array,
        imported: Array,
    ) -> None:
        """`targets` are standardised scores, and so is all that comes out."""
        self.dense, self._ngrams, self._ngram_blocks = dense, ngrams, ngram_blocks
        self._targets = targets - _TYPICAL_LENGTH_SLOPE * dense[:, LENGTH]
        self.imported, size = imported, len(targets)
        self.kernels = np.array(
            [
                *(gram(self.dense[:, block]) for block in DENSE_BLOCKS),
                *(_centred(gram(self._ngrams[:, block])) for block in self._ngram_blocks),
                np.ones((size, size)),
                np.eye(size),
                np.diag(imported),
            ]
        )

    def tuned_shares(self) -> Array:
        """(traits, kernels). Answers and given labels each fill half the sample, if they can."""
        rank = np.where(self.imported, self.imported.cumsum(), (~self.imported).cumsum())
        few = np.argsort(rank, kind="stable")[:_TUNING_LABELS]
        kernels = np.ascontiguousarray(self.kernels[:, few[:, None], few])
        return np.array([kernel_weights(kernels, t, _TYPICAL_SHARES) for t in self._targets[few].T])

    def solve(self, shares: Array) -> tuple[Regression, Array]:
        """Also how far each label pulled its own prediction towards itself."""
        solutions = [
            solve(np.tensordot(trait, self.kernels, 1), targets)
            for trait, targets in zip(shares, self._targets.T, strict=True)
        ]
        dual, left_out = (np.column_stack(part) for part in zip(*solutions, strict=True))
        *block_shares, offset, noise, given_noise = shares.T
        dense_weights = self.dense.T @ dual
        ngram_weights = self._ngrams.T @ (dual - dual.mean(axis=0))
        blocks = [dense_weights[block] for block in DENSE_BLOCKS]
        blocks += [ngram_weights[block] for block in self._ngram_blocks]
        for block, share in zip(blocks, block_shares, strict=True):
            block *= share
        dense_weights[LENGTH] += _TYPICAL_LENGTH_SLOPE
        bias = offset * dual.sum(axis=0) - (self._ngrams @ ngram_weights).mean(axis=0)
        fitted = self._targets - (noise + given_noise * self.imported[:, None]) * dual
        return Regression(dense_weights, ngram_weights, bias), fitted - left_out


def _centred(kernel: Array) -> Array:
    means = kernel.mean(axis=0)
    return kernel - means - means[:, None] + means.mean()

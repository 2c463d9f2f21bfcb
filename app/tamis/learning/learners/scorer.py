"""The quick scorer: Gaussian-process regression over cached features of the whole text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from scipy.special import ndtr

from tamis.learning.features.pool import Pool
from tamis.learning.learners.gaussian_process import gram, kernel_weights, solve
from tamis.learning.learners.trusted import training_labels
from tamis.learning.model import Prediction, Training
from tamis.learning.task import Array, Rows, Task

_MOST_LABELS = 1000
_TUNING_LABELS = 256


@dataclass(frozen=True)
class Scorer:
    centre: Array
    scale: Array
    weights: Array
    ngram_weights: Array
    bias: Array
    deviation: Array
    stretch: Array
    middle: Array
    points: Array

    def head_input(self, pool: Pool, rows: Rows) -> Array:
        return (_dense(pool, rows) - self.centre) * self.scale

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        mean = np.empty((len(rows), len(self.bias)))
        ngram_weights = self.ngram_weights.astype(np.float32) / 1000
        for start in range(0, len(rows), 2048):
            chunk = rows[start : start + 2048]
            mean[start : start + 2048] = (
                self.head_input(pool, chunk) @ self.weights + _presence(pool, chunk) @ ngram_weights
            )
        mean += self.bias
        deviation = np.broadcast_to(self.deviation, mean.shape)
        below = ndtr((self.points[:-1] + 0.5 - mean[..., None]) / deviation[..., None])
        probabilities = np.diff(below, prepend=0, append=1)
        low, high = self.points[[0, -1]]
        values = np.round(self.middle + (mean - self.middle) * self.stretch).clip(low, high)
        chosen = np.take_along_axis(probabilities, (values - low).astype(int)[..., None], axis=2)
        return Prediction(
            values, chosen.prod(axis=(1, 2)), probabilities, None, mean.clip(low, high), deviation
        )

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in vars(self).items()}
        save_file(arrays, folder / "scorer.safetensors", {"format": "1"})


def load(folder: Path, task: Task) -> Scorer:
    return Scorer(**load_file(folder / "scorer.safetensors"))


def fit(training: Training) -> Scorer | None:
    pool, (low, high) = training.pool, training.task.scale
    labels, imported = training_labels(training.evidence, training.rng)
    labels, imported = labels.take(slice(_MOST_LABELS)), imported[:_MOST_LABELS]
    if not (count := len(labels)):
        return None
    sample = _dense(pool, pool.sample[:: len(pool.sample) // 2000 + 1])
    measures = pool.features.surface.shape[1]
    variance = sample.var(axis=0) + 1e-4
    variance[:measures] *= measures
    variance[measures:] = variance[measures:].sum()
    centre, scale = sample.mean(axis=0), variance**-0.5
    dense, ngrams = (_dense(pool, labels.rows) - centre) * scale, _presence(pool, labels.rows)
    size = 0.7 * ngrams.nnz / count + 1
    centring = np.eye(count) - 1 / count
    kernels = np.array(
        [
            gram(dense[:, :measures]),
            gram(dense[:, measures:]),
            centring @ gram(ngrams) @ centring / size,
            np.ones((count, count)),
            np.eye(count),
            np.diag(imported),
        ]
    )
    traits = []
    for scores in labels.values.T:
        middle = scores.mean()
        spread = np.sqrt((count * scores.var() + ((high - low) / 3) ** 2 + 0.01) / count)
        targets, few = (scores - middle) / spread, slice(_TUNING_LABELS)
        typical = np.array([0.3, 0.1, 0.3, 1, 0.3, 0.2])
        shares = kernel_weights(kernels[:, few, few], targets[few], typical)
        dual, left_out = solve(np.tensordot(shares, kernels, 1), targets)
        dual = dual * spread
        weights = dense.T @ dual * np.where(np.arange(len(centre)) < measures, *shares[:2])
        ngram_weights = ngrams.T @ (dual - dual.mean()) * shares[2] / size
        bias = middle + shares[3] * dual.sum() - (ngrams @ ngram_weights).mean()
        deviation = spread * np.sqrt((((targets - left_out) ** 2).sum() + 2) / (count + 1))
        stretch = np.clip(1 / (left_out.std() + 1e-9), 1, 2)
        traits.append((weights, ngram_weights * 1000, bias, deviation, stretch, middle))
    weights, ngram_weights, *rest = (np.stack(part, axis=-1) for part in zip(*traits, strict=True))
    points = np.arange(low, high + 1.0)
    return Scorer(centre, scale, weights, ngram_weights.astype(np.float16), *rest, points)


def _dense(pool: Pool, rows: Rows) -> Array:
    surface = pool.features.surface[rows]
    if pool.features.embedding is None:
        return surface
    return np.hstack([surface, pool.embedding(rows)])


def _presence(pool: Pool, rows: Rows) -> csr_array:
    counts = pool.features.ngrams[rows]
    return csr_array((np.ones(counts.nnz, np.float32), counts.indices, counts.indptr), counts.shape)

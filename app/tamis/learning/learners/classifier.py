"""The quick classifier: a linear model over cached features."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from tamis.learning.features.pool import Pool
from tamis.learning.model import Prediction, Training
from tamis.learning.task import Array, Rows, Task


@dataclass(frozen=True)
class Classifier:
    centre: Array
    weights: Array
    bias: Array

    def head_input(self, pool: Pool, rows: Rows) -> Array:
        return _unit(pool.embedding(rows) - self.centre)

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        probabilities = softmax(self.head_input(pool, rows) @ self.weights + self.bias, axis=1)
        return Prediction(probabilities.argmax(axis=1), probabilities.max(axis=1), probabilities)

    def chance_wrong(self, pool: Pool, rows: Rows, given: Array) -> Array:
        """For each row, the chance that a reviewer would change its given label."""
        return 1 - self.predict(pool, rows).probabilities[np.arange(len(rows)), given]

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in vars(self).items()}
        save_file(arrays, folder / "classifier.safetensors")


def fit(training: Training) -> Classifier | None:
    pool, evidence = training.pool, training.evidence
    labels = np.full(len(pool), -1)
    labels[evidence.weak.rows] = 1 - evidence.weak.values
    labels[evidence.given.rows] = evidence.given.values
    labels[evidence.answered.rows] = evidence.answered.values
    rows = np.flatnonzero(labels >= 0)
    if len(np.unique(labels[rows])) < 2:
        return None
    centre = pool.embedding(pool.sample).mean(axis=0)
    inputs = _unit(pool.embedding(rows) - centre)
    targets = 4 * np.eye(len(training.task.labels))[labels[rows]]
    bias = targets.mean(axis=0)
    weights = np.linalg.solve(inputs.T @ inputs + np.eye(len(centre)), inputs.T @ (targets - bias))
    return Classifier(centre, weights, bias)


def load(folder: Path, task: Task) -> Classifier:
    return Classifier(**load_file(folder / "classifier.safetensors"))


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

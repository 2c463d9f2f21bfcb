"""Turns probabilities into choices that are fair to rare classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tamis.learning.task import Array


@dataclass(frozen=True)
class Decision:
    """Chooses the class with the highest utility, (probability − threshold) × weight."""

    thresholds: Array
    weights: Array

    @classmethod
    def for_macro_f1(cls, probabilities: Array, seen: Array) -> Self:
        """Maximises the macro-F1 that the model expects on a sample, (classes, items).

        Giving an item to class k adds (p − F/2) / (items given + items expected) to the class's
        F1, F (Lipton et al., 2014). Both depend on the choices, so this seeks a fixed point.
        """
        classes, size = probabilities.shape
        expected = probabilities.sum(axis=1) + 1e-6
        given, hits = expected, expected / 2
        for _ in range(20):
            decision = cls._of(hits / (given + expected), size / (given + expected), seen)
            choices = decision.utilities(probabilities).argmax(axis=0)
            chances = probabilities[choices, np.arange(size)]
            given = 0.7 * given + 0.3 * np.bincount(choices, minlength=classes)
            hits = 0.7 * hits + 0.3 * np.bincount(choices, chances, classes)
        return decision

    @classmethod
    def for_equal_classes(cls, probabilities: Array, seen: Array) -> Self:
        """Maximises the mean recall: chooses as if every class were equally common."""
        return cls._of(np.zeros(len(seen)), 1 / (probabilities.mean(axis=1) + 1e-6), seen)

    @classmethod
    def _of(cls, thresholds: Array, weights: Array, seen: Array) -> Self:
        """A class that was never seen is never chosen."""
        return cls(
            np.where(seen, thresholds, 2).astype(np.float32),
            np.where(seen, weights, weights.max()).astype(np.float32),
        )

    def utilities(self, probabilities: Array) -> Array:
        return (probabilities - self.thresholds[:, None]) * self.weights[:, None]

"""What a network's outputs mean for each kind: their targets, loss and prediction."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from torch import Tensor
from torch.nn import functional

from tamis.learning.learners.ordinal import even_chances
from tamis.learning.learners.recipes import Recipe
from tamis.learning.model import Prediction
from tamis.learning.tags import spans_to_tags, tags_to_spans
from tamis.learning.task import Array, Task

DISTILLATION_TEMPERATURE = 2.0


class Targets(NamedTuple):
    """One row per output of the network."""

    values: Array
    weights: Array
    """Shaped like the losses, with a mean of about 1."""


class Objective(ABC):
    def __init__(self, task: Task, recipe: Recipe) -> None:
        self.task, self.recipe = task, recipe
        self.spread = 1.0
        """The unit of the outputs: for scores their deviation, so that all scales train alike."""

    @property
    def names(self) -> Sequence[str]:
        """Of the outputs."""
        return self.task.labels

    @abstractmethod
    def targets(self, values: Array, words: Sequence[Array]) -> Targets: ...

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        smoothing = self.recipe.label_smoothing
        return functional.cross_entropy(
            logits, targets, reduction="none", label_smoothing=smoothing
        )

    @abstractmethod
    def predict(self, logits: Array, words: Sequence[Array]) -> Prediction: ...


class Classes(Objective):
    def targets(self, values: Array, words: Sequence[Array]) -> Targets:
        balance = self.recipe.balance_classes
        weights = 1 / np.bincount(values)[values] if balance else np.ones(len(values))
        return Targets(values, (weights / weights.mean()).astype(np.float32))

    def predict(self, logits: Array, words: Sequence[Array]) -> Prediction:
        probabilities = softmax(logits.astype(np.float64), axis=1)
        return Prediction(probabilities.argmax(1), probabilities.max(1), probabilities)


class Distillation(Classes):
    """The targets are a teacher's logits."""

    def targets(self, values: Array, words: Sequence[Array]) -> Targets:
        softened = softmax(values / DISTILLATION_TEMPERATURE, axis=1).astype(np.float32)
        return Targets(softened, np.ones(len(values), np.float32))

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        student = (logits / DISTILLATION_TEMPERATURE).log_softmax(-1)
        divergence = functional.kl_div(student, targets, reduction="none").sum(-1)
        return DISTILLATION_TEMPERATURE**2 * divergence


class Scores(Objective):
    """One output per trait, on the task's own scale."""

    def __init__(self, task: Task, recipe: Recipe) -> None:
        super().__init__(task, recipe)
        self.deviation = np.full(len(task.traits), 0.5)

    @property
    def names(self) -> Sequence[str]:
        return self.task.traits

    def targets(self, values: Array, words: Sequence[Array]) -> Targets:
        """Rare scores weigh more, as in Barber et al. (2025)."""
        low, high = self.task.scale
        points = np.rint(values).astype(np.int64) - low
        shares = np.column_stack([np.bincount(trait)[trait] for trait in points.T]) / len(points)
        weights = 1 / (0.7 * shares + 0.3 / (high - low + 1))
        return Targets(values.astype(np.float32), (weights / weights.mean(0)).astype(np.float32))

    def losses(self, logits: Tensor, targets: Tensor) -> Tensor:
        return ((logits - targets) / self.spread) ** 2

    def predict(self, logits: Array, words: Sequence[Array]) -> Prediction:
        low, high = self.task.scale
        mean = logits.astype(np.float64)
        deviation = np.tile(self.deviation, (len(mean), 1))
        probabilities = even_chances(mean, deviation, self.task.scale)
        values = np.rint(mean).clip(low, high)
        chosen = np.take_along_axis(probabilities, (values - low).astype(np.int64)[..., None], -1)
        return Prediction(values, chosen[..., 0].prod(1), probabilities, None, mean, deviation)


class Tags(Objective):
    @property
    def names(self) -> Sequence[str]:
        return ["O", *(f"{edge}-{label}" for label in self.task.labels for edge in "BI")]

    def targets(self, values: Array, words: Sequence[Array]) -> Targets:
        tags = np.concatenate(list(map(spans_to_tags, values, words)))
        return Targets(tags, np.ones(len(tags), np.float32))

    def predict(self, logits: Array, words: Sequence[Array]) -> Prediction:
        probabilities = softmax(logits, axis=1)
        starts = np.cumsum([0, *map(len, words)])
        texts = [probabilities[start:stop] for start, stop in pairwise(starts)]
        spans = map(tags_to_spans, (text.argmax(1) for text in texts), words)
        confidence = np.array([text.max(1).prod(dtype=np.float64) for text in texts])
        return Prediction(np.fromiter(spans, object, len(words)), confidence, probabilities, starts)


def objective_for(task: Task, recipe: Recipe) -> Objective:
    if task.kind == "class":
        return Classes(task, recipe)
    return Scores(task, recipe) if task.kind == "score" else Tags(task, recipe)

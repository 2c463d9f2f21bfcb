"""What a trained model can do."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from tamis.errors import TamisError
from tamis.learning.task import Array, Evidence, Labels, Progress, Rows, Task, ignore_progress

if TYPE_CHECKING:
    from tamis.learning.features.pool import Pool


def ragged_index(starts: Array, index: Array) -> tuple[Array, Array]:
    """The flat positions of the chosen runs of a ragged array, and their new starts."""
    lengths = starts[index + 1] - starts[index]
    new_starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    flat = np.repeat(starts[index] - new_starts[:-1], lengths) + np.arange(new_starts[-1])
    return flat, new_starts


@dataclass(frozen=True)
class Prediction:
    values: Array
    """The model's choice for each item, shaped like `Labels.values`."""
    confidence: Array
    """The chance, for each item, that a person would give exactly that value."""
    probabilities: Array
    """class: (items, labels). score: (items, traits, points). spans: (words, tags), where
    tag 0 is O, and type k has B at 2k+1 and I at 2k+2."""
    word_starts: Array | None = None
    """spans: item i owns `probabilities[word_starts[i]:word_starts[i + 1]]`."""
    mean: Array | None = None
    """score: the unrounded prediction, (items, traits)."""
    deviation: Array | None = None
    """score: its standard deviation, (items, traits)."""

    def take(self, index: Array) -> "Prediction":
        units, word_starts = index, None
        if self.word_starts is not None:
            units, word_starts = ragged_index(self.word_starts, index)
        return Prediction(
            self.values[index],
            self.confidence[index],
            self.probabilities[units],
            word_starts,
            None if self.mean is None else self.mean[index],
            None if self.deviation is None else self.deviation[index],
        )


class OutdatedModel(TamisError):
    def __init__(self) -> None:
        super().__init__("Another version of Tamis saved this model. Run a round to train it anew.")


class Model(Protocol):
    def predict(self, pool: "Pool", rows: Rows) -> Prediction:
        """Works on any pool with the same features, not only the one trained on."""

    def save(self, folder: Path) -> None:
        """Writes safetensors, arrays and JSON into an existing folder; never pickle."""


@runtime_checkable
class GivesHeadInput(Protocol):
    def head_input(self, pool: "Pool", rows: Rows) -> Array:
        """What the model's last linear layer reads, (items, width)."""


@runtime_checkable
class GivesDropoutSamples(Protocol):
    def dropout_samples(self, pool: "Pool", rows: Rows, passes: int, seed: int) -> Iterator[Array]:
        """One `Prediction.probabilities` per pass. A pass uses one mask for all items."""


@runtime_checkable
class GivesGradients(Protocol):
    def gradient_variance(
        self, pool: "Pool", rows: Rows, labels: Array, *, deviation: bool = False
    ) -> Array:
        """Per item, how the gradient of its label's logit varied over training checkpoints."""


@runtime_checkable
class GivesDynamics(Protocol):
    def training_dynamics(self) -> tuple[Rows, Array]:
        """The rows trained on, and their label's probability in each epoch, (epochs, rows)."""


@dataclass(frozen=True)
class Training:
    """All that a learner is handed."""

    task: Task
    pool: "Pool"
    evidence: Evidence
    rng: np.random.Generator
    options: Mapping[str, Any] = field(default_factory=dict)
    needs: frozenset[str] = frozenset()
    """What the strategy will ask of the model, so that costly extras are kept only if used."""
    unlabelled: Rows = field(default_factory=lambda: np.empty(0, np.int64))
    """Rows whose text may be used for self-training or distillation."""
    validation: Labels = field(default_factory=Labels)
    """For choices such as early stopping; never fitted."""
    previous: Model | None = None
    """The last round's model, to start from."""
    progress: Progress = ignore_progress


Fit = Callable[[Training], Model | None]
"""A learner's `fit`. It returns None while there is too little to learn from."""

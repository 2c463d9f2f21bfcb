"""What a strategy is handed, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tamis.learning.features.pool import Pool
from tamis.learning.model import GivesDropoutSamples, GivesGradients, Model, Prediction
from tamis.learning.task import Array, Evidence, Progress, Rows, Task, ignore_progress

Memory = dict[str, Array]
"""What a strategy keeps between rounds: plain arrays, keyed by item id where per item."""


@dataclass(frozen=True)
class LanguageModels:
    """Networks that some strategies consult. The worker supplies those that are set up."""

    surprisal: Callable[[Sequence[str], int], Array] | None = None
    """(texts, seed) to masked-LM surprisal vectors, (texts, 128), not yet normalised."""
    difficulty: Callable[[Sequence[str]], Array] | None = None
    """Texts to an LLM's rating of how hard each is to score: 1 to 5, or 0 for no rating."""


@dataclass(frozen=True)
class Query:
    task: Task
    pool: Pool
    evidence: Evidence
    candidates: Rows
    """The rows that may be picked, in order of item id."""
    size: int
    """The most rows that will be read from a rule's ranking, `spares` included."""
    rng: np.random.Generator
    model: Model | None = None
    pool_prediction: Prediction | None = None
    """The model's prediction for every row, if the round has made it already."""
    memory: Memory = field(default_factory=dict)
    language_models: LanguageModels = field(default_factory=LanguageModels)
    progress: Progress = ignore_progress
    spares: int = 0
    """How many of `size` are read only to replace near-duplicates."""

    @property
    def batch(self) -> int:
        """For rules whose first picks depend on how many are wanted, such as clustering."""
        return self.size - self.spares

    @property
    def deep(self) -> bool:
        """Whether each item that the model reads costs a pass through a network."""
        return isinstance(self.model, GivesDropoutSamples | GivesGradients)

    def predict(self, rows: Rows) -> Prediction:
        if self.pool_prediction is not None:
            return self.pool_prediction.take(rows)
        assert self.model is not None
        return self.model.predict(self.pool, rows)


class NotReady(Exception):
    """Raised by a rule that cannot rank yet. Its message ends "Picked at random, because …"."""


class Selection(NamedTuple):
    rows: Rows
    """Distinct candidates, best first."""
    note: str = ""
    """Tells the admin of a fall-back to random picks, or of a cap on candidates."""

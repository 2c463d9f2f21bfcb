"""Every learner. Rows name their module, so that listing them imports no learning code."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tamis.learning.model import Model, Training
from tamis.learning.options import Options
from tamis.learning.task import KindName, Task


@dataclass(frozen=True)
class Learner:
    name: str
    module: str
    """Has `fit(training)` and `load(folder, task)`."""
    kinds: tuple[KindName, ...]
    summary: str
    cost: str
    deep: bool = False
    gives: frozenset[str] = frozenset({"probabilities"})
    options: type[Options] = Options
    source: str = ""
    departures: str = ""

    def fit(self, training: Training) -> Model | None:
        return import_module(self.module).fit(training)

    def load(self, folder: Path, task: Task) -> Model:
        return import_module(self.module).load(folder, task)


_ROWS = (
    Learner(
        "quick-classifier",
        "tamis.learning.learners.classifier",
        ("class",),
        "A linear model over cached features. It tunes itself.",
        "About a second",
    ),
    Learner(
        "quick-scorer",
        "tamis.learning.learners.scorer",
        ("score",),
        "Gaussian-process regression over cached features of the whole text.",
        "About a second",
    ),
    Learner(
        "quick-tagger",
        "tamis.learning.learners.tagger",
        ("spans",),
        "A linear tagger over cached word vectors, with valid tag transitions.",
        "A few seconds",
    ),
)

LEARNERS = {learner.name: learner for learner in _ROWS}

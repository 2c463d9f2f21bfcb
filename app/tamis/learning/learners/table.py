"""Every learner. Rows name their module, so that listing them imports no learning code."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from tamis.learning.learners.deep_options import CcwOptions, FineTuneOptions, PetOptions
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


_DEEP_GIVES = frozenset({"probabilities", "dropout", "gradients", "dynamics"})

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
    Learner(
        "fine-tune",
        "tamis_workers.neural.fine_tune",
        ("class", "score", "spans"),
        "Trains every layer of a transformer on your labels.",
        "Minutes on a CPU, seconds on a GPU",
        deep=True,
        gives=_DEEP_GIVES,
        options=FineTuneOptions,
        source="Pelicon et al. (2024); Barber et al. (2025); Kohl et al. (2024)",
        departures="The head is the encoder’s own in transformers, which may have a hidden "
        "layer. Embeddings of tokens outside the training texts are not decayed.",
    ),
    Learner(
        "pet",
        "tamis_workers.neural.pet",
        ("class",),
        "Asks a language model to fill a blank after each text. Made for few labels.",
        "Minutes per pattern on a CPU, seconds on a GPU",
        deep=True,
        gives=_DEEP_GIVES,
        options=PetOptions,
        source="Schick and Schütze (2021); Halitaj and Zubiaga (2025)",
        departures="A verbalizer of several tokens is scored by its mean log-probability. "
        "The default recipe trains one model per pattern, not three.",
    ),
    Learner(
        "ccw",
        "tamis_workers.neural.ccw",
        ("class",),
        "Trains a transformer on each sentence together with its neighbours and topic.",
        "Minutes on a CPU, seconds on a GPU",
        deep=True,
        gives=_DEEP_GIVES,
        options=CcwOptions,
        source="Halitaj and Zubiaga (2024)",
        departures="With no topic column, the section and article titles stand for the topic.",
    ),
)

LEARNERS = {learner.name: learner for learner in _ROWS}

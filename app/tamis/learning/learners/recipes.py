"""Named hyperparameters for the deep learners: Tamis's own, and each paper's."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import ceil
from typing import Any, Literal

from tamis.learning.features.encoder import MULTILINGUAL_ENCODER
from tamis.learning.task import Task

RecipeName = Literal["default", "alpet", "pelicon", "kohl", "barber"]

MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
ENGLISH_ENCODER = "distilbert/distilroberta-base"


@dataclass(frozen=True)
class Recipe:
    encoder: str
    max_length: int
    batch_size: int
    """Items per update. Memory decides how many of them pass through the network at once."""
    learning_rate: float
    epochs: int | None = None
    """None takes as many as make `updates`, from 3 to 15: few labels need many passes."""
    updates: int = 150
    head_learning_rate: float | None = None
    """For a new last layer; None trains it at `learning_rate`."""
    weight_decay: float = 0.01
    warmup: float = 0.0
    """The share of updates over which the rate rises, before it falls linearly to zero."""
    label_smoothing: float = 0.0
    balance_classes: bool = False
    freeze_embeddings: bool = False
    keep_best: bool = False
    """Keeps the epoch with the best validation figure, where there are validation labels."""
    patience: int | None = None
    """Stops after this many epochs without progress on the validation labels."""
    patience_on: Literal["quality", "loss"] = "quality"
    repeats: int = 1
    """PET: models per pattern."""

    def epochs_for(self, examples: int) -> int:
        return self.epochs or min(max(ceil(self.updates / ceil(examples / self.batch_size)), 3), 15)


_ALPET = Recipe(MULTILINGUAL_BERT, 256, batch_size=4, learning_rate=1e-5, epochs=3, repeats=3)

PAPER_RECIPES: dict[str, Recipe] = {
    "alpet": _ALPET,
    # Pelicon et al. name their encoder but no hyperparameters.
    "pelicon": _ALPET,
    "kohl": Recipe(
        ENGLISH_ENCODER,
        512,
        batch_size=64,
        learning_rate=2e-5,
        epochs=50,
        label_smoothing=0.2,
        freeze_embeddings=True,
        keep_best=True,
    ),
    "barber": Recipe(
        "microsoft/deberta-v3-base",
        512,
        batch_size=8,
        learning_rate=2e-5,
        epochs=30,
        warmup=0.1,
        keep_best=True,
        patience=5,
        patience_on="loss",
    ),
}


def _default_recipe(learner: str, task: Task) -> Recipe:
    recipe = Recipe(
        MULTILINGUAL_ENCODER,
        512,
        batch_size=16,
        learning_rate=5e-5,
        head_learning_rate=1e-3,
        warmup=0.1,
        balance_classes=True,
        keep_best=True,
        patience=4,
    )
    if learner == "pet":
        return replace(recipe, encoder=MULTILINGUAL_BERT, max_length=256, learning_rate=2e-5)
    if task.kind == "class":
        return recipe
    encoder = ENGLISH_ENCODER if task.language == "en" else MULTILINGUAL_ENCODER
    updates = 400 if task.kind == "spans" else 100
    return replace(recipe, encoder=encoder, batch_size=8, updates=updates)


def recipe_for(learner: str, task: Task, options: Mapping[str, Any]) -> Recipe:
    """The named recipe, with every option that the admin has set in place of its value."""
    recipe = PAPER_RECIPES.get(options["recipe"]) or _default_recipe(learner, task)
    names = (field.name for field in fields(Recipe))
    return replace(recipe, **{n: options[n] for n in names if options.get(n) not in (None, "")})

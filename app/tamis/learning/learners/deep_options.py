"""The settings of the deep learners. One that is left empty takes the recipe's value."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from tamis.learning.learners.patterns import check_pattern
from tamis.learning.learners.recipes import RecipeName
from tamis.learning.options import Options


class FineTuneOptions(Options):
    recipe: RecipeName = Field("default", description="Tamis’s hyperparameters, or a paper’s.")
    encoder: str | None = Field(None, description="A Hugging Face model’s name, or its folder.")
    start: Literal["pretrained", "previous"] = Field(
        "pretrained",
        description="Start each round from the pretrained weights, or from the last model.",
    )
    epochs: int | None = Field(None, ge=1, le=1000, description="Passes over the labels.")
    batch_size: int | None = Field(None, ge=1, le=4096, description="Items per update.")
    learning_rate: float | None = Field(None, gt=0, le=0.1, description="AdamW’s peak rate.")
    weight_decay: float | None = Field(None, ge=0, le=1, description="AdamW’s weight decay.")
    label_smoothing: float | None = Field(
        None, ge=0, lt=1, description="The share of a label spread over all classes or tags."
    )
    max_length: int | None = Field(None, ge=16, le=8192, description="Tokens read at once.")
    patience: int | None = Field(
        None, ge=1, le=1000, description="Epochs without a gain on validation labels to stop at."
    )


class CcwOptions(FineTuneOptions):
    context: bool = Field(True, description="Also read the adjacent sentences and the topic.")


class PetOptions(FineTuneOptions):
    patterns: list[Annotated[str, AfterValidator(check_pattern)]] = Field(
        default_factory=list,
        max_length=20,
        description="Each holds {x} for the text and [mask] for the label’s word. "
        "Leave empty for the built-in ones.",
    )
    verbalizers: dict[str, str] = Field(
        default_factory=dict, description="The word that stands for each label in the patterns."
    )
    only_pattern: int | None = Field(
        None, ge=1, le=20, description="Train only the pattern with this number."
    )
    repeats: int | None = Field(None, ge=1, le=10, description="Models per pattern.")
    result: Literal["ensemble", "best-pattern", "distilled"] = Field(
        "ensemble",
        description="Keep all the patterns’ models, those of the best pattern, "
        "or one classifier that learns from them all.",
    )
    weighting: Literal["accuracy", "uniform"] = Field(
        "accuracy", description="Weigh each pattern by its accuracy before training, or equally."
    )
    distil_items: int = Field(
        2000, ge=1, le=1_000_000, description="Unlabelled items that a distilled model learns from."
    )
    language_model_weight: float = Field(
        0.0, ge=0, lt=1, description="The share of masked-LM loss on unlabelled text (PET: 0.0001)."
    )

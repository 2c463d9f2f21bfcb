"""The settings that strategies accept."""

from typing import Annotated, Literal

from pydantic import Field

from tamis.learning.options import Options

Aggregation = Literal["mean", "min", "max", "sum", "std"]

_Words = Annotated[
    Aggregation,
    Field(description="For spans: how the scores of an item’s words become the item’s score."),
]
_Passes = Annotated[int, Field(ge=2, le=100, description="Dropout passes per item.")]
_Sigma = Annotated[
    float | None,
    Field(
        ge=0.001,
        le=1000,
        description="The standard deviation of a predicted score. Left empty, the model’s own "
        "estimate is used, or 0.5 if it has none.",
    ),
]


class StrategyOptions(Options):
    """Every strategy accepts these. `select` applies them, so rules never see them."""

    max_candidates: int | None = Field(
        None,
        ge=0,
        description="Rank only this many randomly drawn candidates, which is faster and "
        "approximate. 0 ranks them all; left empty, the strategy’s own cap applies.",
    )
    skip_near_duplicates: bool = Field(
        True, description="Replace near-duplicates in a batch with the next best items."
    )


class MinOverWords(StrategyOptions):
    aggregation: _Words = "min"


class MaxOverWords(StrategyOptions):
    aggregation: _Words = "max"


class SumOverWords(StrategyOptions):
    aggregation: _Words = "sum"


class MeanOverWords(StrategyOptions):
    aggregation: _Words = "mean"


class Fluctuation(MaxOverWords):
    window: int = Field(3, ge=2, le=32, description="Rounds compared, the current one included.")
    weight: float = Field(
        0.5, ge=0, le=1, description="The weight of the variance against today’s uncertainty."
    )


class TagFlip(SumOverWords):
    window: int | None = Field(
        None, ge=1, le=32, description="Count changes in only this many rounds; empty for all."
    )


class LightweightCoreset(StrategyOptions):
    angle: bool = Field(
        False, description="Measure the angle to the mean, as small-text does, not the distance."
    )


class Anchors(StrategyOptions):
    anchors: int = Field(10, ge=1, le=100, description="Anchors per class.")
    neighbours: int = Field(50, ge=1, le=1000, description="Items that each anchor fetches.")
    subpool: int = Field(500, ge=1, description="Fetched items that the model reads.")


class Contrastive(StrategyOptions):
    neighbours: int = Field(10, ge=1, le=100, description="Labelled items to compare with.")


class Centroids(StrategyOptions):
    farthest: bool = Field(
        False, description="Start far from each centre, as the paper’s released code does."
    )


class Typicality(StrategyOptions):
    neighbours: int = Field(5, ge=1, le=100, description="Neighbours that measure typicality.")


class Dropout(StrategyOptions):
    passes: _Passes = 10


class BatchBald(Dropout):
    configurations: int = Field(
        1000, ge=100, le=100_000, description="Label combinations listed before sampling starts."
    )


class GradientVariance(StrategyOptions):
    deviation: bool = Field(
        False, description="Average standard deviations, as Agarwal et al.’s code does."
    )
    within_class: bool = Field(False, description="Standardise the scores within each class.")


class Gaussian(StrategyOptions):
    sigma: _Sigma = None


class DataMapDraw(StrategyOptions):
    easy_share: float = Field(0.75, ge=0, le=1, description="The share of easy items.")

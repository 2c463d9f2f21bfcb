"""The settings that strategies accept."""

from typing import Literal

from pydantic import Field

from tamis.learning.options import Options

Aggregation = Literal["mean", "min", "max", "sum", "std"]

_AGGREGATION = "For spans: how the scores of an item’s words become the item’s score."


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


class WorstWordMin(StrategyOptions):
    aggregation: Aggregation = Field("min", description=_AGGREGATION)


class WorstWordMax(StrategyOptions):
    aggregation: Aggregation = Field("max", description=_AGGREGATION)

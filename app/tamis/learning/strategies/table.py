"""Every strategy. Rows name their function, so that listing them imports no learning code."""

from dataclasses import dataclass

from tamis.learning.options import Options
from tamis.learning.strategies import options as o
from tamis.learning.task import KindName

ALL_KINDS: tuple[KindName, ...] = ("class", "score", "spans")

FROM_LEARNER = frozenset({"probabilities", "dropout", "gradients", "dynamics"})
"""The needs that a learner must declare in its `gives`."""

DEEP_CAP = 20_000
"""The cap on candidates wherever a deep model has to read each one."""


@dataclass(frozen=True)
class Strategy:
    name: str
    rule: str
    """`module:function` in this package. `function(query, **options)` returns rows, best first:
    an array, or an iterator that works out each pick only when it is read."""
    kinds: tuple[KindName, ...]
    summary: str
    cost: str
    needs: frozenset[str] = frozenset()
    options: type[Options] = o.StrategyOptions
    source: str = ""
    departures: str = ""
    cap: int = 0
    """How many candidates it ranks by default; 0 for all."""


_ROWS = (
    Strategy("random", "random:select", ALL_KINDS, "Picks at random.", "None"),
    Strategy(
        "breaking-ties",
        "uncertainty:breaking_ties",
        ("class", "spans"),
        "Picks the items where the model is torn between two labels.",
        "Low",
        frozenset({"probabilities"}),
        o.WorstWordMin,
    ),
    Strategy(
        "likely-mislabelled",
        "mislabelled:select",
        ("class",),
        "Picks the items whose imported label looks wrong, and learns from each review.",
        "Low",
        frozenset({"probabilities"}),
    ),
    Strategy(
        "uncertainty-per-word",
        "effort:select",
        ("spans",),
        "Picks the texts that teach the model most for each word read.",
        "Low",
        frozenset({"probabilities"}),
    ),
)

STRATEGIES = {strategy.name: strategy for strategy in _ROWS}

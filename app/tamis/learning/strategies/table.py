"""Every strategy. Rows name their function, so that listing them imports no learning code."""

from dataclasses import dataclass

from tamis.learning.options import Options
from tamis.learning.task import KindName

ALL_KINDS: tuple[KindName, ...] = ("class", "score", "spans")


@dataclass(frozen=True)
class Strategy:
    name: str
    rule: str
    """`module:function` in this package: `function(query, **options)` returns rows."""
    kinds: tuple[KindName, ...]
    summary: str
    cost: str
    needs: frozenset[str] = frozenset()
    options: type[Options] = Options
    source: str = ""
    departures: str = ""


_ROWS = (Strategy("random", "random:select", ALL_KINDS, "Picks at random.", "None"),)

STRATEGIES = {strategy.name: strategy for strategy in _ROWS}

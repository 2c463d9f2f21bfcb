"""Runs a strategy by name."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from tamis.learning.strategies.query import Query, Selection
from tamis.learning.strategies.table import STRATEGIES


def select(name: str, query: Query, options: Mapping[str, Any]) -> Selection:
    strategy = STRATEGIES[name]
    rule = resolve_name(f"{__package__}.{strategy.rule}")
    return Selection(rule(query, **strategy.options.checked(name, options)))

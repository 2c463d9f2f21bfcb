"""A learner and a strategy that work together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tamis.errors import TamisError
from tamis.learning.learners.table import LEARNERS
from tamis.learning.options import look_up
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES
from tamis.learning.task import KindName


@dataclass(frozen=True)
class Method:
    learner: str
    strategy: str
    learner_options: Mapping[str, Any] = field(default_factory=dict)
    strategy_options: Mapping[str, Any] = field(default_factory=dict)

    def check(self, kind: KindName) -> None:
        """Refuses a pair that cannot work, and says what would."""
        learner = look_up(LEARNERS, self.learner, "learner")
        strategy = look_up(STRATEGIES, self.strategy, "strategy")
        for noun, row, table in (
            ("learner", learner, LEARNERS),
            ("strategy", strategy, STRATEGIES),
        ):
            if kind not in row.kinds:
                fitting = ", ".join(name for name in table if kind in table[name].kinds)
                raise TamisError(
                    f"The {noun} “{row.name}” does not work for the kind “{kind}”. "
                    f"Choose one of: {fitting}."
                )
        if missing := strategy.needs & FROM_LEARNER - learner.gives:
            able = [r.name for r in LEARNERS.values() if kind in r.kinds and missing <= r.gives]
            raise TamisError(
                f"The strategy “{strategy.name}” needs {' and '.join(sorted(missing))}, which "
                f"“{learner.name}” cannot give. Choose the learner {' or '.join(able)}."
            )
        learner.options.checked(learner.name, self.learner_options)
        strategy.options.checked(strategy.name, self.strategy_options)

"""From the form's choices to a simulation's plan."""

from pydantic import BaseModel

from tamis.config import config
from tamis.errors import TamisError
from tamis.kinds.presets import PRESETS, Preset
from tamis.learning.learners.table import LEARNERS, Learner
from tamis.learning.method import Method
from tamis.learning.options import look_up
from tamis.learning.strategies.table import STRATEGIES, Strategy
from tamis.simulation.plan import Plan

MOST_RUNS = 500


class Choices(BaseModel):
    preset: str
    strategies: list[str] = []
    learners: list[str] = []
    seeds: int = 5
    budgets: str = ""
    language: str = "en"


def learners_for(preset: Preset) -> list[Learner]:
    return [learner for learner in LEARNERS.values() if preset.kind in learner.kinds]


def strategies_for(preset: Preset) -> list[Strategy]:
    """Random always runs, and the page has no place for an LLM's address."""
    return [
        strategy
        for strategy in STRATEGIES.values()
        if preset.kind in strategy.kinds
        and strategy.name != "random"
        and "llm" not in strategy.needs
    ]


def plan_from(choices: Choices) -> Plan:
    """Refuses what can be seen to be wrong without the file."""
    preset = look_up(PRESETS, choices.preset, "preset")
    if not (choices.strategies and choices.learners):
        raise TamisError("Choose at least one strategy and one learner.")
    runs = (len(choices.strategies) + 1) * len(choices.learners) * choices.seeds
    if runs > MOST_RUNS:
        raise TamisError(
            f"That makes {runs:,} runs, and a comparison holds at most {MOST_RUNS}. "
            "Choose fewer strategies, learners or repeats."
        )
    for learner in choices.learners:
        Method(learner, "random").check(preset.kind)
    for strategy in choices.strategies:
        look_up(STRATEGIES, strategy, "strategy")
    return Plan.checked(
        choices.model_dump()
        | {
            "budgets": choices.budgets.replace(",", " ").split(),
            "language": choices.language.strip() or "en",
            "encoder": config().encoder,
        }
    )

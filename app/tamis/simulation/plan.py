"""What to simulate. A setting left empty is filled in by the recipe, or else from the file."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError

from tamis.errors import TamisError
from tamis.learning.method import Method


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    preset: str
    recipe: str | None = None
    language: str = "en"
    scale: tuple[int, int] | None = None
    encoder: str | None = None
    context: bool = True
    learners: tuple[str, ...] = ()
    strategies: tuple[str, ...] = ()
    learner_options: dict[str, Any] = {}
    """Each goes to the learners that have such an option, and likewise for strategies."""
    strategy_options: dict[str, Any] = {}
    seeds: PositiveInt | None = None
    budgets: tuple[NonNegativeInt, ...] = ()
    """Where figures are read. They count `unit`s, as `batch` does."""
    unit: Literal["items", "words"] = "items"
    batch: PositiveInt | None = None
    rounds: PositiveInt | None = None
    initial: NonNegativeInt | None = None
    """Items drawn before any strategy has a say."""
    validation: NonNegativeInt | None = None
    """Labels that a learner may use for its choices. They are outside the budget."""
    audit_share: float = Field(0, ge=0, le=0.5)
    pool_size: PositiveInt | None = None
    test_size: PositiveInt | None = None
    groups: PositiveInt | None = None
    selector: str | None = None
    trials: NonNegativeInt | None = None
    configurations: PositiveInt | None = None
    llm: str | None = None
    instructions: str = ""
    """The task and rubric, which the LLM reads."""

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]).replace("_", " ")
            raise TamisError(f"The setting “{name}”: {first['msg']}.") from None

    def filled(self, **defaults: Any) -> Self:
        empty = {name: v for name, v in defaults.items() if getattr(self, name) in (None, ())}
        return self.model_copy(update=empty)


class Arm(BaseModel):
    """One way of spending the budget."""

    model_config = ConfigDict(frozen=True)

    learner: str
    strategy: str
    learner_options: dict[str, Any] = {}
    strategy_options: dict[str, Any] = {}
    reannotate: bool = True
    """False for the baselines of denoising, where picked items keep their given label."""

    @property
    def method(self) -> Method:
        return Method(self.learner, self.strategy, self.learner_options, self.strategy_options)

    @property
    def variant(self) -> str:
        """Shared with the random arm that this one is compared with."""
        return self.learner + ("" if self.reannotate else ", old labels kept")

    @property
    def name(self) -> str:
        return f"{self.strategy} ({self.variant})"


class Run(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: str
    """Changes with anything that could change the result, so a stale one is never reused."""
    arm: Arm
    seed: int

"""Everything that an admin can set for one project."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from tamis.config import config
from tamis.errors import TamisError
from tamis.kinds import Kind, kind_of
from tamis.kinds.presets import PRESETS
from tamis.learning.learners.table import LEARNERS
from tamis.learning.method import Method
from tamis.learning.options import look_up
from tamis.learning.strategies.table import STRATEGIES
from tamis.learning.task import Task
from tamis.names import name_key

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\p{Cc}]*$"),
]
Prose = Annotated[str, Field(max_length=50_000)]
Share = Annotated[float, Field(ge=0, le=1)]
Score = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$")]

_WIDEST_SCALE = 1000


def challenger_learner(challenger: str) -> str:
    """The learner that a value of the setting `challenger` stands for."""
    return "fine-tune" if challenger in ("automatic", "off") else challenger


class Anchor(BaseModel):
    """An essay that shows raters what a score looks like."""

    score: Score
    text: Prose
    trait: str = ""
    comment: Prose = ""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    preset: str
    language: Language = "en"
    labels: tuple[Name, ...] = ()
    former_labels: dict[str, str] = {}
    scale: tuple[Score, Score] | None = None
    traits: Annotated[tuple[Name, ...], Field(min_length=1, max_length=20)] = ("score",)

    guidelines: Prose = ""
    rules: Annotated[tuple[Prose, ...], Field(max_length=200)] = ()
    prompt: Prose = ""
    rubric: dict[str, dict[int, Prose]] = {}
    """Trait, then score, to its descriptor."""
    anchors: tuple[Anchor, ...] = ()
    citation_template: Annotated[str, Field(max_length=200)] = ""
    blur: bool = False
    suggestions: bool = False

    overlap: Annotated[int, Field(ge=1, le=10)] = 1
    overlap_share: Share = 1.0
    adjacent_scores: Literal["higher", "lower", "first", "third read"] = "higher"
    gold_share: Share = 0.05

    audit_share: Annotated[float, Field(ge=0, le=0.5)] = 1 / 6
    audit_closed: bool = False
    budget: Annotated[int, Field(ge=1, le=10**9)] | None = None
    target: Share | None = None
    subgroup_column: str = ""

    pace: Literal["continuous", "rounds"] = "continuous"
    batch_size: Annotated[int, Field(ge=1, le=5000)] = 50
    encoder: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
    learner: str
    learner_options: dict[str, Any] = {}
    strategy: str
    strategy_options: dict[str, Any] = {}
    challenger: str = "automatic"
    """A deep learner's name, `off`, or `automatic`: `fine-tune` while a GPU worker is live."""
    challenger_options: dict[str, Any] = {}

    @classmethod
    def for_preset(cls, name: str, /, **choices: Any) -> Self:
        preset = look_up(PRESETS, name, "preset")
        defaults = {
            "preset": name,
            "labels": preset.labels,
            "learner": preset.learner,
            "strategy": preset.strategy,
            "encoder": config().encoder or preset.encoder_for(choices.get("language", "en")),
        }
        return cls._checked(defaults | choices)

    def changed(self, changes: dict[str, Any]) -> Self:
        """Options belong to their learner or strategy, and go when it does."""
        values = self.model_dump()
        for part in ("learner", "strategy"):
            if changes.get(part, values[part]) != values[part]:
                values[f"{part}_options"] = {}
        if self.challenger_learner != challenger_learner(
            changes.get("challenger", self.challenger)
        ):
            values["challenger_options"] = {}
        return self._checked(values | changes)

    @classmethod
    def _checked(cls, values: dict[str, Any]) -> Self:
        try:
            settings = cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name = str(first["loc"][0]).replace("_", " ")
            raise TamisError(f"The setting “{name}”: {first['msg']}.") from None
        settings._check_together()
        return settings

    def _check_together(self) -> None:
        if len(self.labels) > (most := config().max_labels):
            raise TamisError(f"A project holds at most {most} labels, not {len(self.labels)}.")
        for noun, names in (("labels", self.labels), ("traits", self.traits)):
            if len(set(map(name_key, names))) < len(names):
                raise TamisError(f"Two {noun} have the same name. Give each its own.")
        if self.scale and not 0 < self.scale[1] - self.scale[0] <= _WIDEST_SCALE:
            raise TamisError(
                f"A scale runs from a lower score to a higher one, at most {_WIDEST_SCALE} apart."
            )
        self.method.check(self.task.kind)
        deep = {n: row for n, row in LEARNERS.items() if row.deep and self.task.kind in row.kinds}
        challenger = look_up(deep, self.challenger_learner, "challenger")
        challenger.options.checked(challenger.name, self.challenger_options)

    @property
    def missing(self) -> str | None:
        """What must still be set before anything can be labelled."""
        match self.task.kind:
            case "class" if len(self.labels) < 2:
                return "Give at least two labels."
            case "spans" if not self.labels:
                return "Give at least one entity type as a label."
            case "score" if self.scale is None:
                return "Give the scale: its lowest and its highest score."
        return None

    @cached_property
    def task(self) -> Task:
        descriptors = [
            f"{trait} {score}: {descriptor}"
            for trait, levels in self.rubric.items()
            for score, descriptor in levels.items()
        ]
        return Task(
            kind=PRESETS[self.preset].kind,
            preset=self.preset,
            labels=self.labels,
            former_labels=tuple(self.former_labels.items()),
            scale=self.scale or (0, 0),
            traits=self.traits,
            language=self.language,
            instructions="\n".join(filter(None, [self.prompt, *descriptors, self.guidelines])),
        )

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.task)

    @property
    def method(self) -> Method:
        return Method(self.learner, self.strategy, self.learner_options, self.strategy_options)

    @property
    def challenger_learner(self) -> str:
        return challenger_learner(self.challenger)

    @property
    def slow(self) -> bool:
        """Whether a round runs a network or an LLM, and so belongs on the deep queue."""
        return LEARNERS[self.learner].deep or bool(STRATEGIES[self.strategy].needs & {"mlm", "llm"})

    @property
    def networks(self) -> set[str]:
        """Every pretrained model that these settings name."""
        options = self.learner_options, self.challenger_options
        return {self.encoder, *(chosen["encoder"] for chosen in options if chosen.get("encoder"))}

"""Each paper's protocol as named settings, and the settings of a plain simulation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tamis.errors import TamisError
from tamis.kinds.presets import PRESETS, Preset
from tamis.learning.features.encoder import NO_ENCODER
from tamis.learning.learners.table import LEARNERS
from tamis.learning.options import Options, look_up
from tamis.learning.pipeline.balance import SUBSET_SIZES
from tamis.learning.strategies.table import STRATEGIES
from tamis.simulation.plan import Arm, Plan


@dataclass(frozen=True)
class Recipe:
    name: str
    source: str
    presets: tuple[str, ...]
    learners: tuple[str, ...]
    strategies: tuple[str, ...]
    settle: Callable[[Plan, int], Plan]
    """Fills in the budgets and rounds, given what the whole pool would cost."""
    protocol: str = "campaign:run_plain"
    """`module:function` in this package."""
    validation: int = 0
    own_settings: tuple[str, ...] = ()
    strategy_options: Mapping[str, Any] = field(default_factory=dict)


def _plain(plan: Plan, total: int) -> Plan:
    if plan.rounds and not plan.budgets:
        return _every_round(plan.filled(batch=500 if plan.unit == "words" else 50, seeds=5), total)
    sizes: tuple[int, ...]
    sizes = (32, 64, 128, 256) if plan.preset == "essay" else (50, 100, 200, 300, 400, 500)
    if plan.unit == "words":
        sizes = (1000, 2000, 4000, 6000, 8000)
    if total < 2 * sizes[-1]:
        sizes = tuple(max(total * k // 8, k) for k in (1, 2, 3, 4))
    plan = plan.filled(budgets=(0, *sizes) if plan.preset == "moderation" else sizes, seeds=5)
    last, usual = max(plan.budgets), 500 if plan.unit == "words" else 50
    return plan.filled(batch=max(min(last // 10, usual), last // 40, 4))


def _every_round(plan: Plan, limit: int) -> Plan:
    start, batch = plan.initial or 0, plan.batch or 1
    sizes = [size for size in range(start, limit + 1, batch) if size] or [limit]
    return plan.filled(budgets=tuple(sizes[: plan.rounds and plan.rounds + bool(start)]))


def _alpet(plan: Plan, total: int) -> Plan:
    plan = plan.filled(seeds=1, batch=60, groups=6, budgets=SUBSET_SIZES, rounds=100)
    deep = any(LEARNERS[name].deep for name in plan.learners)
    return plan.filled(selector="fine-tune" if deep else "quick-classifier")


def _kohl(plan: Plan, total: int) -> Plan:
    plan = plan.filled(seeds=3, initial=max(total // 100, 1), batch=min(500, max(total // 8, 1)))
    return _every_round(plan, min(total, 25_000))


def _pelicon(plan: Plan, total: int) -> Plan:
    plan = plan.filled(seeds=3, initial=min(1700, total // 2), batch=50, rounds=10)
    return _every_round(plan, total)


def _barber(plan: Plan, total: int) -> Plan:
    budgets = tuple(size for size in (32, 64, 96, 128, 192, 256, 384) if size <= total) or (total,)
    return plan.filled(seeds=1, initial=16, rounds=4, trials=40, configurations=16, budgets=budgets)


_DISTANCES = tuple(
    f"{rule}-{distance}"
    for rule in ("avg-max", "avg-min", "avg-max-min", "avg-max-min-random", "coreset")
    for distance in ("cosine", "euclidean")
)

_ROWS = (
    Recipe(
        "alpet",
        "Halitaj and Zubiaga (2025)",
        ("citation", "classification"),
        ("pet", "ccw"),
        (
            *_DISTANCES,
            *("lightweight-coreset", "anchor-subsampling", "entropy", "least-confidence"),
            *("breaking-ties", "cal", "embedding-kmeans"),
        ),
        _alpet,
        "protocols:run_alpet",
        own_settings=("groups", "selector"),
    ),
    Recipe(
        "kohl",
        "Kohl et al. (2024)",
        ("entities",),
        ("fine-tune",),
        (
            *("tag-count", "fluctuation-history", "tag-flip", "representative-lc"),
            *("information-density", "round-robin-label", "representative-diversity"),
            *("least-confidence", "entropy", "breaking-ties", "diversity", "kmeans-centroids"),
        ),
        _kohl,
        validation=500,
        strategy_options={"max_candidates": 20_000, "farthest": True},
    ),
    Recipe(
        "pelicon",
        "Pelicon et al. (2024)",
        ("moderation",),
        ("fine-tune",),
        ("dbal", "vog", "badge"),
        _pelicon,
        "protocols:run_pelicon",
        validation=250,
    ),
    Recipe(
        "barber",
        "Barber et al. (2025)",
        ("essay",),
        ("fine-tune",),
        ("gaussian-entropy", "batchbald", "genai-difficulty", "badge-regression"),
        _barber,
        "protocols:run_barber",
        validation=500,
        own_settings=("trials", "configurations"),
    ),
)

RECIPES = {recipe.name: recipe for recipe in _ROWS}


def recipe_of(plan: Plan) -> Recipe:
    preset = preset_of(plan)
    if plan.recipe is None:
        return Recipe("", "", (preset.name,), (preset.learner,), (preset.strategy,), _plain)
    return look_up(RECIPES, plan.recipe, "recipe")


def preset_of(plan: Plan) -> Preset:
    return look_up(PRESETS, plan.preset, "preset")


def check(plan: Plan) -> None:
    """Refuses settings that contradict each other. It needs no file."""
    recipe = recipe_of(plan)
    if plan.preset not in recipe.presets:
        raise TamisError(f"The recipe “{recipe.name}” needs the preset “{recipe.presets[0]}”.")
    for other in _ROWS:
        for setting in other.own_settings:
            if other is not recipe and getattr(plan, setting) is not None:
                raise TamisError(f"“{setting}” is a setting of the recipe “{other.name}” only.")
    if plan.recipe and (plan.audit_share or plan.unit == "words"):
        raise TamisError("The papers count items and draw no audit. Leave out the recipe for that.")
    if 0 in plan.budgets and (plan.preset != "moderation" or plan.recipe):
        raise TamisError("A budget of 0 leaves nothing to learn from. Start with a larger one.")
    if plan.initial and plan.unit == "words":
        raise TamisError("“initial” counts items, so it cannot go with budgets in words.")
    if plan.scale and (plan.preset != "essay" or plan.scale[0] >= plan.scale[1]):
        raise TamisError("A scale is the lowest and the highest score, for the preset “essay”.")


def complete(plan: Plan, words: list[int]) -> Plan:
    """Fills in every empty setting. `words` holds the length of each item of the pool."""
    recipe = recipe_of(plan)
    plan = plan.filled(
        learners=recipe.learners,
        strategies=recipe.strategies,
        validation=min(recipe.validation, len(words) // 4),
    )
    items = len(words) - (plan.validation or 0)
    if items < 1:
        raise TamisError(f"The validation set would use up the pool of {len(words):,} items.")
    total = items if plan.unit == "items" else int(np.mean(words) * items)
    plan = recipe.settle(plan, total)
    if max(plan.budgets) > total:
        raise TamisError(
            f"The budget {max(plan.budgets):,} is more than the {total:,} {plan.unit} that can be "
            "labelled. Lower it, or use a larger file."
        )
    if (plan.initial or 0) > min(plan.budgets):
        raise TamisError(f"The initial set of {plan.initial:,} is more than the first budget.")
    return plan.model_copy(update={"budgets": tuple(sorted(set(plan.budgets)))})


def _known(options: type[Options], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in options.model_fields}


def arm_for(plan: Plan, learner: str, strategy: str) -> Arm:
    """The pair with the options that it knows: the recipe's, overridden by the plan's."""
    of_learner = {"recipe": plan.recipe, "encoder": plan.encoder}
    of_learner = {name: v for name, v in of_learner.items() if v not in (None, NO_ENCODER)}
    of_strategy = {"skip_near_duplicates": False} if plan.recipe else {}
    return Arm(
        learner=learner,
        strategy=strategy,
        learner_options=_known(
            look_up(LEARNERS, learner, "learner").options, of_learner | plan.learner_options
        ),
        strategy_options=_known(
            look_up(STRATEGIES, strategy, "strategy").options,
            {**of_strategy, **recipe_of(plan).strategy_options, **plan.strategy_options},
        ),
    )


def arms_of(plan: Plan) -> tuple[list[Arm], list[str]]:
    """Every pair that can work, each beside random, and notes on those that cannot."""
    recipe, kind = recipe_of(plan), preset_of(plan).kind
    learners = list(dict.fromkeys(plan.learners or recipe.learners))
    arms: list[Arm] = []
    notes: list[str] = []
    for strategy in dict.fromkeys(("random", *(plan.strategies or recipe.strategies))):
        refusals = []
        for learner in learners:
            arm = arm_for(plan, learner, strategy)
            arm_for(plan, learner, "random").method.check(kind)
            try:
                arm_for(plan, plan.selector or learner, strategy).method.check(kind)
                if "llm" in STRATEGIES[strategy].needs and not plan.llm:
                    raise TamisError(f"“{strategy}” needs an LLM. Name one in the setting “llm”.")
                arms.append(arm)
            except TamisError as error:
                refusals.append(error)
        if len(refusals) == len(learners) and strategy in plan.strategies:
            raise refusals[0]
        notes += dict.fromkeys(f"Not run: {refusal}" for refusal in refusals)
    for noun, asked, taken in (
        ("learner", plan.learner_options, [arm.learner_options for arm in arms]),
        ("strategy", plan.strategy_options, [arm.strategy_options for arm in arms]),
    ):
        if unknown := set(asked).difference(*taken):
            raise TamisError(f"No {noun} in this simulation has the option “{min(unknown)}”.")
    if recipe.name == "pelicon":
        arms += [arm.model_copy(update={"reannotate": False}) for arm in arms]
    return arms, notes

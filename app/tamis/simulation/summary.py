"""Every measure of a simulation, from the runs that have finished."""

from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np

from tamis.learning.evaluation import curves as measures
from tamis.learning.evaluation.calibration import Bin
from tamis.learning.evaluation.metrics import METRIC_NAMES
from tamis.learning.task import Array
from tamis.simulation.curve import Curve, beside_random
from tamis.simulation.verdict import Comparison, compare, in_words
from tamis.simulation.workspace import Manifest


@dataclass(frozen=True)
class Verdict:
    subject: str
    figure: str
    axis: str
    sentence: str
    comparisons: list[Comparison]


@dataclass(frozen=True)
class Area:
    """Of the curve averaged over runs, as Kohl et al. take it."""

    auc: float
    mean_height: float
    over_random: float | None
    stepwise_p: float | None
    """Their Wilcoxon test. Steps are correlated, so it overstates the evidence."""


@dataclass(frozen=True)
class ArmSummary:
    name: str
    learner: str
    strategy: str
    seeds: int
    means: list[float]
    final: dict[str, float]
    """Every figure at the largest budget."""
    areas: dict[str, Area]
    variance: float | None
    deviation: float | None
    saved: float | None
    """The share of the budget not needed to match random's last figure."""
    plateau: float
    step_gains: list[float]
    cumulative_gains: list[float] | None
    reliability: list[Bin]
    profile: dict[str, float]
    flips: list[tuple[float, float]]


@dataclass(frozen=True)
class Reduction:
    learner: str
    baseline: str
    by_strategy: dict[str, float | None]
    spread: dict[str, float] | None
    """Over the strategies where the baseline caught up."""


@dataclass(frozen=True)
class Summary:
    metric: str
    verdicts: list[Verdict]
    arms: list[ArmSummary]
    reductions: list[Reduction]
    notes: list[str]


def summarise(manifest: Manifest, curves: list[Curve]) -> Summary:
    metric, pairs = METRIC_NAMES[manifest.task.kind], beside_random(curves)
    subjects = [(metric, "metric", "budget")]
    if manifest.task.kind == "spans":
        other = "items" if manifest.plan.unit == "words" else "words"
        subjects = [
            (f"{metric} for the {manifest.plan.unit} labelled", "metric", "budget"),
            (f"{metric} for the {other} labelled", "metric", other),
        ]
    if manifest.plan.preset == "moderation":
        subjects.insert(0, ("wrong labels found", "found", "budget"))
    verdicts = []
    for subject, figure, axis in subjects:
        if (rows := compare(pairs, figure, axis)) or (figure, axis) == ("metric", "budget"):
            verdicts.append(Verdict(subject, figure, axis, in_words(rows), rows))
    randoms = {curve.arm.name: random for curve, random in pairs}
    arms = [_arm(curve, randoms.get(curve.arm.name)) for curve in curves]
    return Summary(metric, verdicts, arms, _reductions(curves), _notes(manifest, curves))


def _notes(manifest: Manifest, curves: list[Curve]) -> list[str]:
    notes = list(manifest.notes)
    if (done := sum(len(curve.results) for curve in curves)) < len(manifest.runs):
        notes.insert(0, f"Only {done} of {len(manifest.runs)} runs have finished.")
    # A note that differs only in its numbers is shown once, with the arms that it concerns.
    kinds: dict[str, tuple[str, dict[str, None]]] = {}
    for curve in curves:
        for note in (note for result in curve.results.values() for note in result.notes):
            _, arms = kinds.setdefault("".join(filter(str.isalpha, note)), (note, {}))
            arms[curve.arm.name] = None
    return notes + [f"{', '.join(arms)}: {note}" for note, arms in kinds.values()]


def _area(curve: Curve, random: Curve | None, figure: str) -> Area:
    budgets, values = curve.mean("budget"), curve.mean(figure)
    gains = None
    if random and random.has(figure):
        gains = curve.only(list(random.results)).mean(figure) - random.mean(figure)
    return Area(
        float(measures.auc(budgets, values)),
        float(measures.mean_height(budgets, values)),
        None if gains is None else float(measures.auc(budgets, gains)),
        None if gains is None else measures.wilcoxon(gains),
    )


def _saved(budgets: Array, values: Array, goal: float) -> float | None:
    """Counts from where the curve stays at the goal, not from where noise first touches it."""
    below = np.flatnonzero(values < goal)
    if values[-1] < goal or not budgets[-1]:
        return None
    step = slice(below[-1], below[-1] + 2) if len(below) else slice(0, 1)
    return float(1 - np.interp(goal, values[step], budgets[step]) / budgets[-1])


def _reliability(curve: Curve) -> list[Bin]:
    """At the largest budget, with the runs' predictions pooled."""
    fits = [result.points[-1].calibration for result in curve.results.values()]
    bins = [bin for fit in fits if fit for bin in fit.bins]
    pooled = []
    for low, high in sorted({(bin.low, bin.high) for bin in bins}):
        own = np.array([(b.count, b.confidence, b.accuracy) for b in bins if b.low == low])
        confidence, accuracy = np.average(own[:, 1:], 0, own[:, 0]).tolist()
        pooled.append(Bin(low, high, int(own[:, 0].sum()), confidence, accuracy))
    return pooled


def _arm(curve: Curve, random: Curve | None) -> ArmSummary:
    budgets, values, results = curve.mean("budget"), curve.mean("metric"), curve.results.values()
    names = dict.fromkeys(name for result in results for name in result.points[-1].figures)
    profiles = [asdict(result.profile) for result in results]
    batches = min(len(result.flips) for result in results)
    flips = np.mean([result.flips[:batches] for result in results], 0).tolist()
    variance, deviation = measures.robustness(curve.values("metric")) or (None, None)
    return ArmSummary(
        curve.arm.name,
        curve.arm.learner,
        curve.arm.strategy,
        len(results),
        values.tolist(),
        {name: value for name in names if (value := curve.last(name)) is not None},
        {name: _area(curve, random, name) for name in ("metric", "token_f1") if curve.has(name)},
        variance,
        deviation,
        _saved(budgets, values, random.mean("metric")[-1]) if random else None,
        *measures.plateau(budgets, values),
        _reliability(curve),
        {name: float(np.mean([profile[name] for profile in profiles])) for name in profiles[0]},
        [(count, share) for count, share in flips],
    )


def _reductions(curves: list[Curve]) -> list[Reduction]:
    """How many labels each learner saves over the later ones, at the first budget above zero."""
    table = {(c.arm.learner, c.arm.strategy): c for c in curves if c.arm.reannotate}
    reductions = []
    for learner, baseline in combinations(dict.fromkeys(name for name, _ in table), 2):
        shares = {}
        for (name, strategy), curve in table.items():
            other, budgets = table.get((baseline, strategy)), curve.mean("budget")
            if name == learner and other and (paid := budgets > 0).any():
                shares[strategy] = measures.label_reduction(
                    budgets[paid], curve.mean("metric")[paid], other.mean("metric")[paid]
                )
        known = [share for share in shares.values() if share is not None]
        spread = measures.spread(known)._asdict() if known else None
        reductions.append(Reduction(learner, baseline, shares, spread))
    return reductions

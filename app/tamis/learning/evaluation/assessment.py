"""A model's quality, from labels on items drawn at random that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tamis.learning.evaluation import interval, metrics
from tamis.learning.evaluation.calibration import Calibration, calibration
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.scoring import Check, score_checks
from tamis.learning.model import Prediction
from tamis.learning.task import Array, Task

FEWEST_LABELS = 20
NO_SPAN = "(none)"


@dataclass(frozen=True)
class Confusion:
    names: list[str]
    counts: list[list[int]]
    """`counts[true][predicted]`. For spans the last name is `NO_SPAN`."""


@dataclass(frozen=True)
class LabelResult:
    name: str
    count: int
    """How often people gave it."""
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class TraitResult:
    name: str
    estimate: Estimate
    confusion: Confusion
    labels: list[LabelResult]
    checks: list[Check]


@dataclass(frozen=True)
class Assessment:
    metric: str
    count: int
    """The labels behind the figure."""
    estimate: Estimate | None = None
    """The figure to show. None when there are too few labels, and then `note` says so."""
    observed: float | None = None
    """The metric on the sample alone. It is noisier, and too low when a class is missing."""
    note: str = ""
    confusion: Confusion | None = None
    """For scores, this and `labels` count all traits together."""
    labels: list[LabelResult] = field(default_factory=list)
    calibration: Calibration | None = None
    """Of `Prediction.confidence`, item by item."""
    traits: list[TraitResult] = field(default_factory=list)
    cross_validated: bool = False


def too_few(task: Task, count: int) -> Assessment:
    note = (
        f"There are too few labels on randomly drawn items for a figure: {count} of the "
        f"{FEWEST_LABELS} needed."
    )
    return Assessment(metrics.METRIC_NAMES[task.kind], count, note=note)


def assess(
    task: Task,
    truth: Array,
    prediction: Prediction,
    rng: np.random.Generator,
    *,
    pool_values: Array | None = None,
) -> Assessment:
    """Compares people's values with the model's `prediction` for the same items.

    `pool_values` is the model's `Prediction.values` for the whole pool, or for a random part of
    it; it narrows the interval. Leave it out when the items come from elsewhere, as a test set
    does.
    """
    if len(truth) < FEWEST_LABELS:
        return too_few(task, len(truth))
    values = prediction.values
    base = Assessment(
        metrics.METRIC_NAMES[task.kind],
        len(truth),
        observed=metrics.metric(task, truth, values),
    )
    measure = {"class": _classes, "score": _scores, "spans": _spans}[task.kind]
    result = measure(base, task, truth, values, pool_values, rng)
    if result.estimate is None:
        return result
    correct = exactly_right(task, truth, values)
    return replace(result, calibration=calibration(prediction.confidence, correct))


def exactly_right(task: Task, truth: Array, values: Array) -> Array:
    if task.kind == "spans":
        return metrics.span_counts(truth, values)[:, 1:].sum(1) == 0
    return (truth == values).reshape(len(truth), -1).all(1)


def label_results(names: Sequence[str], table: Array) -> list[LabelResult]:
    totals = table.diagonal().tolist(), table.sum(1).tolist(), table.sum(0).tolist()
    return [
        LabelResult(
            name,
            count,
            predicted,
            right / predicted if predicted else None,
            right / count if count else None,
            2 * right / (count + predicted) if count + predicted else None,
        )
        for name, right, count, predicted in zip(names, *totals, strict=False)
    ]


def _classes(
    base: Assessment,
    task: Task,
    truth: Array,
    values: Array,
    pool_values: Array | None,
    rng: np.random.Generator,
) -> Assessment:
    size = len(task.labels)
    table = metrics.confusion(truth, values, size)
    pool = None if pool_values is None else np.bincount(pool_values, minlength=size)
    draws = interval.metric_draws(metrics.macro_f1, interval.class_tables(table, pool, rng))
    labels = label_results(task.labels, table)
    unseen = ", ".join(f"“{label.name}”" for label in labels if not label.count)
    return replace(
        base,
        estimate=interval.summarise(draws, float(metrics.macro_f1(table))),
        note=f"No item in the sample has the label {unseen} yet." if unseen else "",
        confusion=Confusion(list(task.labels), table.tolist()),
        labels=labels,
    )


def _scores(
    base: Assessment,
    task: Task,
    truth: Array,
    values: Array,
    pool_values: Array | None,
    rng: np.random.Generator,
) -> Assessment:
    names = [str(score) for score in range(task.scale[0], task.scale[1] + 1)]
    traits, tables, draws = [], [], []
    for trait, name in enumerate(task.traits):
        human, system = truth[:, trait], values[:, trait]
        table = metrics.score_table(human, system, task.scale)
        pool = None
        if pool_values is not None:
            pool = np.bincount(metrics.points(pool_values[:, trait], task.scale), None, len(names))
        tables.append(table)
        drawn = interval.score_tables(table, pool, rng)
        draws.append(np.sort(interval.metric_draws(metrics.table_qwk, drawn)))
        traits.append(
            TraitResult(
                name,
                interval.summarise(draws[-1], float(metrics.table_qwk(table))),
                Confusion(names, table.tolist()),
                label_results(names, table),
                score_checks(human, system, task.scale),
            )
        )
    # One essay's traits err together, so their sorted draws are averaged as if in step.
    overall = interval.summarise(np.mean(draws, 0), metrics.metric(task, truth, values))
    table = np.sum(tables, 0)
    return replace(
        base,
        estimate=overall,
        confusion=Confusion(names, table.tolist()),
        labels=label_results(names, table),
        traits=traits,
    )


def _spans(
    base: Assessment,
    task: Task,
    truth: Array,
    values: Array,
    pool_values: Array | None,
    rng: np.random.Generator,
) -> Assessment:
    counts = metrics.span_counts(truth, values)
    if not counts.any():
        note = "There is no figure yet: no span has turned up in the randomly drawn items."
        return Assessment(base.metric, base.count, note=note)
    per_item = None if pool_values is None else sum(map(len, pool_values)) / len(pool_values)
    draws = interval.span_f1_draws(counts, per_item, rng)
    table = metrics.span_table(truth, values, len(task.labels))
    return replace(
        base,
        estimate=interval.summarise(draws, float(metrics.counts_f1(counts.sum(0)))),
        confusion=Confusion([*task.labels, NO_SPAN], table.tolist()),
        labels=label_results(task.labels, table),
    )

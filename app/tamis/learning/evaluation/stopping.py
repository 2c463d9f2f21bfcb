"""Advice on when to stop labelling. It only advises; the admin decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tamis.learning.evaluation import metrics
from tamis.learning.evaluation.agreement import cohen_kappa, span_agreement
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.task import Array, Task

HELD = 3
"""A rule must hold at this many checkpoints in a row."""
STOP_SET = 2000
"""The size of the fixed sample of items on which `stability` is measured."""
_STABLE = 0.99
_GAIN = 0.005
_NARROW = 0.10
_WIDEST_PLATEAU = 0.20
_TARGET_SLACK = 0.05

Reason = Literal["budget", "target", "plateau", "stable", "unmeasured", "improving"]


@dataclass(frozen=True)
class Checkpoint:
    labels: int
    """All the labels spent so far."""
    estimate: Estimate | None = None
    stability: float | None = None
    """Agreement with the previous checkpoint's predictions."""


@dataclass(frozen=True)
class Advice:
    stop: bool
    reason: Reason
    sentence: str


def is_checkpoint(labels: int, previous: int) -> bool:
    """Rounds a few answers apart always look alike, so the rules compare more distant ones."""
    return labels >= max(previous + 20, previous * 1.15)


def stability(task: Task, before: Array, after: Array) -> float | None:
    """How alike two models' values for the same items are. None if they tell nothing apart."""
    if task.kind == "spans":
        return span_agreement(before, after)
    if task.kind == "class":
        return cohen_kappa(before, after)
    return metrics.metric(task, before, after) if np.ptp(after, axis=0).any() else None


def audit_share(share: float, estimate: Estimate | None) -> float:
    """The share of assignments to spend on audit items. It falls once the interval is narrow."""
    if estimate is None:
        return share
    return share * min(max((estimate.high - estimate.low) / _NARROW, 0.5), 1.0) ** 2


def advise(
    task: Task,
    history: Sequence[Checkpoint],
    *,
    budget: int | None = None,
    target: float | None = None,
) -> Advice:
    """`history` is oldest first and ends with the present. It may hold every round."""
    now = history[-1] if history else Checkpoint(0)
    if budget is not None and now.labels >= budget:
        return Advice(True, "budget", f"You can stop: the budget of {budget:,} labels is spent.")
    name = metrics.METRIC_NAMES[task.kind]
    spaced = _spaced(history)
    recent = [point.estimate for point in spaced[-HELD:] if point.estimate]
    if target is not None and _holds(recent, target):
        sentence = f"You can stop: {name} has held the target of {target:g} for {HELD} checks."
        return Advice(True, "target", sentence)
    short = ""
    if target is not None and now.estimate and now.estimate.value < target:
        short = f" The target of {target:g} may be out of this model’s reach."
    alike = [point.stability for point in spaced[-HELD:] if point.stability is not None]
    if len(alike) == HELD and np.mean(alike) >= _STABLE:
        sentence = "You can stop: new labels have almost stopped changing the model’s predictions."
        return Advice(True, "stable", sentence + short)
    if now.estimate is None:
        sentence = "Keep going: there are too few labels yet to tell how good the model is."
        return Advice(False, "unmeasured", sentence)
    if flat := _flat_for(spaced):
        sentence = f"You can stop: {name} has not risen over the last {flat:,} labels."
        return Advice(True, "plateau", sentence + short)
    if now.estimate.high - now.estimate.low > _WIDEST_PLATEAU:
        sentence = f"Keep going: {name} is still too uncertain to tell whether more labels help."
        return Advice(False, "unmeasured", sentence)
    if target is None:
        return Advice(False, "improving", f"Keep going: {name} has not levelled off yet.")
    verb = "is still below" if short else "has not yet clearly held"
    return Advice(False, "improving", f"Keep going: {name} {verb} the target of {target:g}.")


def _spaced(history: Sequence[Checkpoint]) -> list[Checkpoint]:
    spaced: list[Checkpoint] = []
    for point in history:
        if is_checkpoint(point.labels, spaced[-1].labels if spaced else 0):
            spaced.append(point)
    # The present replaces the last checkpoint's figure, so that advice matches the page.
    if spaced:
        spaced[-1] = Checkpoint(history[-1].labels, history[-1].estimate, spaced[-1].stability)
    return spaced


def _holds(recent: Sequence[Estimate], target: float) -> bool:
    return (
        len(recent) == HELD
        and all(estimate.value >= target for estimate in recent)
        and recent[-1].low >= target - _TARGET_SLACK
    )


def _flat_for(spaced: Sequence[Checkpoint]) -> int:
    """The labels spent without a gain, or 0. Three checkpoints are compared with the three
    before them, so that one lucky figure does not make a plateau."""
    window = spaced[-2 * HELD :]
    figures = [point.estimate for point in window if point.estimate]
    if len(figures) < 2 * HELD or figures[-1].high - figures[-1].low > _WIDEST_PLATEAU:
        return 0
    values = [figure.value for figure in figures]
    if max(values[HELD:]) > np.mean(values[:HELD]) + _GAIN:
        return 0
    return window[-1].labels - window[HELD - 1].labels

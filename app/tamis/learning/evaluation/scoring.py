"""The checks of essay scoring, with the thresholds that ETS's RSMTool flags.

Each function takes one trait. A figure that the scores do not define is None.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamis.learning.evaluation.agreement import adjacent_agreement, exact_agreement
from tamis.learning.evaluation.metrics import qwk
from tamis.learning.task import Array

THRESHOLDS: dict[str, tuple[float | None, float | None]] = {
    "exact": (0.50, None),
    "adjacent": (0.95, None),
    "qwk": (0.70, None),
    "correlation": (0.70, None),
    "smd": (-0.15, 0.15),
    "subgroup": (-0.10, 0.10),
    "qwk_gap": (-0.10, None),
    "correlation_gap": (-0.10, None),
    "disattenuated": (0.90, None),
}
"""The lowest and highest value that passes."""

SMALLEST_SUBGROUP = 10


@dataclass(frozen=True)
class Check:
    name: str
    """A key of `THRESHOLDS`."""
    value: float | None
    low: float | None
    high: float | None
    flagged: bool


@dataclass(frozen=True)
class Subgroup:
    name: str
    count: int
    difference: float | None
    """None for a group too small to judge."""
    flagged: bool


def check(name: str, value: float | None) -> Check:
    low, high = THRESHOLDS[name]
    if value is None:
        return Check(name, None, low, high, False)
    near = round(value, 9)
    flagged = (low is not None and near < low) or (high is not None and near > high)
    return Check(name, value, low, high, flagged)


def _varies(scores: Array) -> bool:
    return len(scores) > 1 and bool(np.ptp(scores))


def correlation(first: Array, second: Array) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if _varies(first) and _varies(second) else None


def smd(human: Array, system: Array, *, pooled: bool = False) -> float | None:
    """Standardised mean difference, system minus human. Pool the deviations of two people."""
    if not (_varies(human) or (pooled and _varies(system))):
        return None
    variance = (human.var(ddof=1) + system.var(ddof=1)) / 2 if pooled else human.var(ddof=1)
    return float((system.mean() - human.mean()) / np.sqrt(variance))


def subgroup_differences(human: Array, system: Array, groups: Sequence[str]) -> list[Subgroup]:
    """Each group's mean system z-score minus its mean human z-score."""
    if not (_varies(human) and _varies(system)):
        return []
    gaps = (system - system.mean()) / system.std(ddof=1)
    gaps = gaps - (human - human.mean()) / human.std(ddof=1)
    numbers = {name: number for number, name in enumerate(sorted(set(groups)))}
    index = np.fromiter(map(numbers.__getitem__, groups), np.int64, len(groups))
    totals = zip(numbers, np.bincount(index).tolist(), np.bincount(index, gaps), strict=True)
    subgroups = []
    for name, count, total in totals:
        gap = float(total / count) if count >= SMALLEST_SUBGROUP else None
        subgroups.append(Subgroup(name, count, gap, check("subgroup", gap).flagged))
    return subgroups


def prmse(items: Array, ratings: Array, system: Array) -> float | None:
    """How much of the true scores' variance the system explains. It needs double scoring.

    The arrays have one entry per rating, so an item's id and system score repeat.
    """
    index = np.unique(items, return_inverse=True)[1]
    counts = np.bincount(index)
    total, size = len(index), len(counts)
    if total == size or size < 2:
        return None
    means = (np.bincount(index, ratings) / counts)[index]
    error = ((ratings - means) ** 2).sum() / (total - size)
    spread = ((means - ratings.mean()) ** 2).sum() - (size - 1) * error
    true_variance = spread / (total - (counts**2.0).sum() / total)
    true_error = (((means - system) ** 2).sum() - size * error) / total
    return float(1 - true_error / true_variance) if true_variance > 0 else None


def score_checks(
    human: Array, other: Array, scale: tuple[int, int], *, pooled: bool = False
) -> list[Check]:
    """One person against a model, or with `pooled` against another person."""
    return [
        check("qwk", qwk(human, other, scale) if _varies(np.append(human, other)) else None),
        check("correlation", correlation(human, other)),
        check("exact", exact_agreement(human, other)),
        check("adjacent", adjacent_agreement(human, other)),
        check("smd", smd(human, other, pooled=pooled)),
    ]


def degradation_checks(
    first: Array, second: Array, system: Array, scale: tuple[int, int]
) -> list[Check]:
    """On double-scored items: how far the model falls short of a second person."""
    people, model = correlation(first, second), correlation(first, system)
    if people is None or model is None:
        return []
    return [
        check("qwk_gap", qwk(first, system, scale) - qwk(first, second, scale)),
        check("correlation_gap", model - people),
        check("disattenuated", model / people**0.5 if people > 0 else None),
    ]

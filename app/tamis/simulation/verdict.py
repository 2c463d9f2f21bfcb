"""Whether a strategy beats random: per-seed AUC differences, paired, and Holm-corrected."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from tamis.learning.evaluation import curves as measures
from tamis.learning.task import Array
from tamis.simulation.curve import Curve

FEWEST_SEEDS = 5
LEVEL = 0.05

Finding = Literal[
    "better than random", "no better than random", "worse than random", "too few seeds"
]


class Difference(NamedTuple):
    mean: float
    low: float | None
    high: float | None
    p: float | None


@dataclass(frozen=True)
class Comparison:
    arm: str
    seeds: int
    difference: float
    """The mean height of the curve above random's."""
    low: float | None
    high: float | None
    p: float | None
    """Two-sided and Holm-corrected. The interval is not corrected."""
    finding: Finding


def paired(differences: Array) -> Difference:
    """Student's t. A rank test could never pass a correction with only five seeds."""
    mean, seeds = float(differences.mean()), len(differences)
    if seeds < 2:
        return Difference(mean, None, None, None)
    error = max(float(stats.sem(differences)), 1e-12)
    half = float(stats.t.ppf(1 - LEVEL / 2, seeds - 1)) * error
    p = 2 * float(stats.t.sf(abs(mean) / error, seeds - 1))
    return Difference(mean, mean - half, mean + half, p)


def _height_gaps(curve: Curve, random: Curve, figure: str, axis: str) -> Array | None:
    """Per seed, over the stretch of the axis that all the runs cover. None if there is none."""
    xs = np.vstack([curve.values(axis), random.values(axis)])
    ys = np.vstack([curve.values(figure), random.values(figure)])
    start, stop = xs[:, 0].max(), xs[:, -1].min()
    if start > stop:
        return None
    grid = np.unique(xs.clip(start, stop))
    heights = np.array([np.interp(grid, x, y) for x, y in zip(xs, ys, strict=True)])
    own, other = np.split(measures.mean_height(grid, heights), 2)
    return own - other


def compare(pairs: list[tuple[Curve, Curve]], figure: str, axis: str) -> list[Comparison]:
    """Best first."""
    rows = []
    for curve, random in pairs:
        if curve.has(figure) and (gaps := _height_gaps(curve, random, figure, axis)) is not None:
            rows.append(Comparison(curve.arm.name, len(gaps), *paired(gaps), "too few seeds"))
    corrected = measures.holm([1 if row.p is None else row.p for row in rows])
    judged = []
    for row, p in zip(rows, corrected, strict=True):
        finding: Finding = "too few seeds"
        if row.seeds >= FEWEST_SEEDS:
            clear: Finding = "better than random" if row.difference > 0 else "worse than random"
            finding = clear if p < LEVEL else "no better than random"
        judged.append(replace(row, p=None if row.seeds < FEWEST_SEEDS else p, finding=finding))
    return sorted(judged, key=lambda row: -row.difference)


def in_words(rows: list[Comparison]) -> str:
    if not rows:
        return "There is no strategy to compare with random."
    strategies, _, variants = zip(*(row.arm.partition(" ") for row in rows), strict=True)
    titles = strategies if len(set(variants)) == 1 else [row.arm for row in rows]
    sentences = []
    findings: tuple[Finding, ...]
    findings = ("better than random", "no better than random", "worse than random")
    for finding in findings:
        if names := [t for t, row in zip(titles, rows, strict=True) if row.finding == finding]:
            listed = names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} others"]
            subject = " and ".join(filter(None, [", ".join(listed[:-1]), listed[-1]]))
            sentences.append(f"{subject} {'is' if len(names) == 1 else 'are'} {finding}.")
    if few := [row.seeds for row in rows if row.finding == "too few seeds"]:
        scope = " on the rest" if sentences else ""
        count = f"{max(few)} of the {FEWEST_SEEDS} needed"
        sentences.append(f"There are too few seeds for a verdict{scope}: {count}.")
    return " ".join(sentences)

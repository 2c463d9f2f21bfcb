"""Figures laid out for the templates to draw."""

from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from tamis.learning.evaluation.assessment import Confusion
from tamis.quality.summary import CurvePoint

_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 380, 10, 180
"""The plot's edges in a view of 400 by 222."""


@dataclass(frozen=True)
class Chart:
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, float]]
    points: list[tuple[float, float, CurvePoint]]
    band: str
    target: float | None


def _ticks(low: float, high: float, least_step: float) -> list[float]:
    """Round numbers that enclose the range."""
    rough = max((high - low) / 5, least_step)
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(low / step + 1e-9)
    last = max(ceil(high / step - 1e-9), first + 1)
    return [round(number * step, 6) for number in range(first, last + 1)]


def learning_curve(curve: list[CurvePoint], target: float | None) -> Chart | None:
    if len(curve) < 2:
        return None
    heights = [end for point in curve for end in (point.estimate.low, point.estimate.high)]
    heights += [] if target is None else [target]
    xs, ys = _ticks(0, curve[-1].labels, 1), _ticks(min(heights), max(heights), 0.02)

    def x(labels: float) -> float:
        return round(float(np.interp(labels, (xs[0], xs[-1]), (_LEFT, _RIGHT))), 1)

    def y(value: float) -> float:
        return round(float(np.interp(value, (ys[0], ys[-1]), (_BOTTOM, _TOP))), 1)

    edge = [(p.labels, p.estimate.high) for p in curve]
    edge += [(p.labels, p.estimate.low) for p in reversed(curve)]
    return Chart(
        [(x(tick), int(tick)) for tick in xs],
        [(y(tick), tick) for tick in ys],
        [(x(point.labels), y(point.estimate.value), point) for point in curve],
        " ".join(f"{x(labels)},{y(value)}" for labels, value in edge),
        None if target is None else y(target),
    )


def mix_ups(table: Confusion, most: int = 15) -> list[tuple[int, str, str]]:
    """The commonest mistakes, for a table too large to read: count, people's label, model's."""
    mistakes = [
        (count, people, model)
        for people, row in zip(table.names, table.counts, strict=True)
        for model, count in zip(table.names, row, strict=True)
        if count and model != people
    ]
    return sorted(mistakes, key=lambda mistake: -mistake[0])[:most]

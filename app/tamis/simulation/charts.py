"""The geometry of the report's charts. The template draws them."""

from dataclasses import dataclass

import numpy as np

from tamis.learning.task import Array
from tamis.simulation.curve import Curve, beside_random

LEFT, RIGHT, TOP, BOTTOM = 44, 344, 10, 190
"""The plot's edges in a view of 360 by 230."""


@dataclass(frozen=True)
class Line:
    random: bool
    points: list[tuple[float, float, str]]
    """Where, and what a pointer there is told."""
    band: str


@dataclass(frozen=True)
class Panel:
    title: str
    lines: list[Line]


@dataclass(frozen=True)
class Chart:
    """A panel for each arm beside its random arm, all on the same axes."""

    x_name: str
    y_name: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    panels: list[Panel]


def _ticks(values: Array) -> Array:
    """Round numbers that enclose the values."""
    low, high = values.min(), values.max()
    rough = ((high - low) or abs(high) / 10 or 1) / 5
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
    step = steps[steps >= rough][0]
    first = np.floor(low / step + 1e-9)
    return np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1) * step


def _shown(value: float) -> str:
    return f"{round(value, 4) + 0.0:,.7g}"


def chart(curves: list[Curve], figure: str, axis: str, x_name: str, y_name: str) -> Chart:
    """Bands reach one standard deviation of the runs to each side."""
    curves = [curve for curve in curves if curve.has(figure)]
    groups = [[random, curve] for curve, random in beside_random(curves)] or [[c] for c in curves]

    def edges(curve: Curve) -> Array:
        runs = curve.values(figure)
        spread = runs.std(0, ddof=len(runs) > 1)
        return np.append(runs.mean(0) + spread, (runs.mean(0) - spread)[::-1])

    drawn = [curve for group in groups for curve in group]
    x_ticks = _ticks(np.concatenate([curve.mean(axis) for curve in drawn]))
    y_ticks = _ticks(np.concatenate([edges(curve) for curve in drawn]))

    def place(values: Array, ticks: Array, ends: tuple[int, int]) -> list[float]:
        return np.interp(values, ticks[[0, -1]], ends).round(1).tolist()

    def line(curve: Curve) -> Line:
        sizes, means = curve.mean(axis), curve.mean(figure)
        xs, ys = place(sizes, x_ticks, (LEFT, RIGHT)), place(means, y_ticks, (BOTTOM, TOP))
        band = zip(xs + xs[::-1], place(edges(curve), y_ticks, (BOTTOM, TOP)), strict=True)
        tips = [f"{_shown(y)} at {x:,.0f}" for x, y in zip(sizes, means, strict=True)]
        return Line(
            curve.arm.strategy == "random",
            list(zip(xs, ys, tips, strict=True)),
            " ".join(f"{x},{y}" for x, y in band),
        )

    return Chart(
        x_name,
        y_name,
        list(zip(place(x_ticks, x_ticks, (LEFT, RIGHT)), map(_shown, x_ticks), strict=True)),
        list(zip(place(y_ticks, y_ticks, (BOTTOM, TOP)), map(_shown, y_ticks), strict=True)),
        [Panel(group[-1].arm.name, [line(curve) for curve in group]) for group in groups],
    )

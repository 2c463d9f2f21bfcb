"""The finished runs of one arm, as arrays."""

from dataclasses import dataclass

import numpy as np

from tamis.learning.task import Array
from tamis.simulation.plan import Arm
from tamis.simulation.results import Result
from tamis.simulation.workspace import Simulation


@dataclass(frozen=True)
class Curve:
    arm: Arm
    results: dict[int, Result]
    """By seed."""

    def has(self, figure: str) -> bool:
        return all(figure in p.figures for result in self.results.values() for p in result.points)

    def values(self, figure: str) -> Array:
        """(seeds, budgets), with NaN where a run lacks the figure."""
        runs = [result.points for result in self.results.values()]
        if figure == "budget":
            return np.array([[point.budget for point in points] for points in runs])
        return np.array(
            [[point.figures.get(figure, np.nan) for point in points] for points in runs]
        )

    def mean(self, figure: str) -> Array:
        return self.values(figure).mean(0)

    def last(self, figure: str) -> float | None:
        """The mean at the largest budget, over the runs that have the figure."""
        values = self.values(figure)[:, -1]
        values = values[~np.isnan(values)]
        return float(values.mean()) if len(values) else None

    def only(self, seeds: list[int]) -> "Curve":
        return Curve(self.arm, {seed: self.results[seed] for seed in seeds})


def curves_of(simulation: Simulation) -> list[Curve]:
    curves: dict[str, Curve] = {}
    for run in simulation.manifest.runs:
        if result := simulation.result(run):
            curves.setdefault(run.arm.name, Curve(run.arm, {})).results[run.seed] = result
    return list(curves.values())


def beside_random(curves: list[Curve]) -> list[tuple[Curve, Curve]]:
    """Each other arm with its random arm, both cut to the seeds that they share."""
    randoms = {curve.arm.variant: curve for curve in curves if curve.arm.strategy == "random"}
    pairs = []
    for curve in curves:
        random = randoms.get(curve.arm.variant, curve)
        if random is not curve and (seeds := sorted(curve.results.keys() & random.results.keys())):
            pairs.append((curve.only(seeds), random.only(seeds)))
    return pairs

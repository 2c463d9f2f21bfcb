"""What one run leaves behind."""

from pydantic import BaseModel

from tamis.learning.evaluation.calibration import Calibration
from tamis.learning.evaluation.profile import Profile


class Point(BaseModel):
    budget: int
    figures: dict[str, float]
    """`items` and `words` spent, `metric` on the test rows, and whatever else the kind has."""
    calibration: Calibration | None = None


class Result(BaseModel):
    points: list[Point]
    picks: list[int]
    """Row numbers in the file, in the order labelled."""
    profile: Profile
    flips: list[tuple[int, float]]
    """For each batch, the number and share of given labels that were wrong."""
    notes: list[str]

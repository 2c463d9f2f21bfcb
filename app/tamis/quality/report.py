"""What a measurement found, as it is stored."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel

from tamis.learning.evaluation.assessment import Assessment
from tamis.learning.evaluation.interval import Estimate


class Basis(StrEnum):
    """The labels that a figure rests on."""

    AUDIT = "audit"
    TEST_SET = "test set"
    CROSS_VALIDATION = "cross-validation"


class Obstacle(StrEnum):
    """Why there is no figure."""

    TOO_FEW = "too few"
    NEW_TEXTS = "new texts"
    AUDIT_OFF = "audit off"
    AUDIT_CLOSED = "audit closed"
    AUDIT_USED_UP = "audit used up"
    ALL_IMPORTED = "all imported"
    NO_MODEL = "no model"
    MEASURING = "measuring"
    ON_REQUEST = "on request"
    UNMEASURABLE = "unmeasurable"
    """The assessment's note has the cause."""


class Report(BaseModel):
    version: Literal[1] = 1
    basis: Basis
    learner: str
    shape: tuple[int, int, int]
    """The number of labels and the scale. Figures compare only while they stay the same."""
    label_version: int
    labels: int
    """Those that people had given when it was measured."""
    imported: int
    """The labels that came from files."""
    sampled: int = 0
    skipped: int = 0
    """Randomly drawn items that were passed over or could not be scored."""
    unsampled_share: float = 0
    """Of the pool: texts of imports that came too late to have their share of the sample."""
    assessment: Assessment | None = None
    obstacle: Obstacle | None = None
    wrong_labels_left: Estimate | None = None
    stability: float | None = None
    seconds: float = 0

    @property
    def estimate(self) -> Estimate | None:
        return self.assessment.estimate if self.assessment else None

    def with_assessment(self, assessment: Assessment) -> "Report":
        obstacle = None if assessment.estimate else Obstacle.UNMEASURABLE
        return self.model_copy(update={"assessment": assessment, "obstacle": obstacle})


class Point(BaseModel):
    """One step of the learning curve."""

    labels: int
    learner: str
    estimate: Estimate | None
    stability: float | None

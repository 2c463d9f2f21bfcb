"""What is being labelled, and what is known so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

KindName = Literal["class", "score", "spans"]

Array = NDArray[Any]
Rows = NDArray[np.int64]
"""Positions in one `Pool`. Whatever outlives a round is keyed by item id instead."""

Progress = Callable[[float, str], None]
"""Reports the share done and the current step. It raises when the work is cancelled."""


def ignore_progress(share: float, step: str) -> None:
    """The `Progress` of work that nobody watches."""


@dataclass(frozen=True)
class Task:
    kind: KindName
    preset: str
    labels: tuple[str, ...] = ()
    """Class names, or span types."""
    former_labels: tuple[tuple[str, str], ...] = ()
    """(former name, current name) of each renamed or merged label."""
    scale: tuple[int, int] = (0, 0)
    traits: tuple[str, ...] = ("score",)
    language: str = "en"
    instructions: str = ""
    """The prompt, rubric and guidelines that people read."""


class Passage(NamedTuple):
    """An item's text with its context: `previous`, `next`, `section`, `article`."""

    text: str
    context: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Labels:
    """One value per row.

    - class: int64, an index into `Task.labels`
    - score: float64 of shape (rows, traits), on the task's scale
    - spans: objects, each a tuple of (start, end, index into `Task.labels`)
    """

    rows: Rows = field(default_factory=lambda: np.empty(0, np.int64))
    values: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: Array | slice) -> Self:
        return type(self)(self.rows[index], self.values[index])


@dataclass(frozen=True)
class Evidence:
    """All that a learner may train on. Audit and validation items never appear here."""

    answered: Labels = field(default_factory=Labels)
    """Trusted labels, oldest first."""
    given: Labels = field(default_factory=Labels)
    """Imported labels that may be wrong, including those of rows answered since."""
    weak: Labels = field(default_factory=Labels)
    """A related signal that is never a label: 1 if a sentence has a footnote, else 0."""

    def __bool__(self) -> bool:
        return bool(len(self.answered) or len(self.given) or len(self.weak))

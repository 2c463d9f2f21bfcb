"""What differs between classes, scores and spans: checking, storing and showing a value."""

from tamis.kinds.base import Kind, Value
from tamis.kinds.classes import ClassKind
from tamis.kinds.scores import ScoreKind
from tamis.kinds.spans import SpanKind
from tamis.learning.task import Task

__all__ = ["Kind", "Value", "kind_of"]

_KINDS: dict[str, type[Kind]] = {"class": ClassKind, "score": ScoreKind, "spans": SpanKind}


def kind_of(task: Task) -> Kind:
    return _KINDS[task.kind](task)

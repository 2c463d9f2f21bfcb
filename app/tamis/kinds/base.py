"""The operations that every kind provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from tamis.errors import TamisError
from tamis.learning.task import Array, Task
from tamis.names import name_key, quoted

Value = Any
"""As in the API: a label name, a score, `{trait: score}`, or a list of `[start, end, type]`."""

AdjacentRule = Literal["higher", "lower", "first", "third read"]
"""What to make of two scores that are one point apart."""


def majority(names: Sequence[str]) -> str | None:
    """The name that more than half are."""
    name, votes = Counter(names).most_common(1)[0]
    return name if votes * 2 > len(names) else None


class Lean(NamedTuple):
    """How one person's answers tilt, beside other people's to the same items."""

    amount: float
    """In points of the scale, in spans per text, or as a share of the items."""
    label: str = ""
    """The class that they choose more often."""


class Kind(ABC):
    takes_third_read = False
    """Whether two answers that conflict go to a third person before they go to a reviewer."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def parse(self, raw: Any, text: str) -> Value:
        """The stored form of an answer or a file's cell. Raises `TamisError` if it is not one."""

    @abstractmethod
    def to_array(self, values: Sequence[Value]) -> Array:
        """Trainable values as `Labels.values`."""

    @abstractmethod
    def from_array(self, values: Array) -> list[Value]: ...

    @abstractmethod
    def describe(self, value: Value, text: str) -> str:
        """A value in a few words, for lists."""

    @abstractmethod
    def settle(self, values: Sequence[Value], adjacent: AdjacentRule) -> Value:
        """The label that one item's answers amount to, or None if they conflict."""

    @abstractmethod
    def agreement(self, items: Array, values: Sequence[Value]) -> float | None:
        """Between people: `items[i]` is the item that was given the trainable `values[i]`."""

    @abstractmethod
    def lean(self, own: Sequence[Value], others: Sequence[Value]) -> Lean:
        """From at least one pair of trainable values."""

    def likeness(self, value: Value, right: Value) -> float:
        """How much of the right answer a value is, from 0 to 1."""
        return float(value == right)

    def common(self, values: Sequence[Value]) -> Value:
        """The part of conflicting answers that all share, for a reviewer to start from."""
        return None

    def current(self, stored: Value) -> Value:
        """An answer under today's label names, which may have changed since it was given."""
        return stored

    def needs_attention(self, value: Value) -> bool:
        """Whether a reviewer must see this answer, whatever the others say."""
        return False

    def trains(self, value: Value) -> bool:
        return True

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.task.labels)}

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {name_key(former): name for former, name in self.task.former_labels}
        return names | {name_key(name): name for name in self.task.labels}

    def label_name(self, raw: Any) -> str:
        if isinstance(raw, str) and raw in self._index:
            return raw
        if isinstance(raw, str | int | float) and (name := self._names.get(name_key(str(raw)))):
            return name
        labels = ", ".join(self.task.labels)
        raise TamisError(f"{quoted(raw)} is not one of this project’s labels ({labels}).")

"""The operations that every kind provides."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tamis.errors import TamisError
from tamis.learning.task import Array, Task

Value = Any
"""As in the API: a label name, a score, `{trait: score}`, or a list of `[start, end, type]`."""


def name_key(name: str) -> str:
    """Equal for names that differ only as people type them: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quoted(raw: object) -> str:
    text = str(raw)
    return f"“{text if len(text) <= 60 else text[:60] + '…'}”"


class Kind(ABC):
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

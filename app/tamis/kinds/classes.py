"""One label per item."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tamis.kinds.base import AdjacentRule, Kind, Value, majority
from tamis.learning.task import Array


class ClassKind(Kind):
    def parse(self, raw: Any, text: str) -> Value:
        # Other tools wrap a single choice in a list.
        return self.label_name(raw[0] if isinstance(raw, list) and len(raw) == 1 else raw)

    def to_array(self, values: Sequence[Value]) -> Array:
        return np.fromiter(map(self._index.__getitem__, values), np.int64, len(values))

    def from_array(self, values: Array) -> list[Value]:
        return np.array(self.task.labels, object)[values].tolist()

    def describe(self, value: Value, text: str) -> str:
        return value

    def settle(self, values: Sequence[Value], adjacent: AdjacentRule) -> Value:
        return majority(values)

"""One label per item."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tamis.kinds.base import AdjacentRule, Kind, Lean, Value, majority
from tamis.learning.evaluation.agreement import krippendorff_alpha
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

    def agreement(self, items: Array, values: Sequence[Value]) -> float | None:
        return krippendorff_alpha(items, self.to_array(values))

    def lean(self, own: Sequence[Value], others: Sequence[Value]) -> Lean:
        surplus = Counter(own)
        surplus.subtract(others)
        label, count = surplus.most_common(1)[0]
        return Lean(count / len(own), label)

    def current(self, stored: Value) -> Value:
        return self.label_name(stored)

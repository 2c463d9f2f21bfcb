"""Typed character ranges: Unicode code points, end-exclusive, never overlapping."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from tamis.errors import TamisError
from tamis.kinds.base import AdjacentRule, Kind, Lean, Value
from tamis.learning.evaluation.agreement import rating_pairs, span_agreement
from tamis.learning.task import Array
from tamis.names import quoted


class SpanKind(Kind):
    def parse(self, raw: Any, text: str) -> Value:
        if isinstance(raw, str):
            with suppress(orjson.JSONDecodeError):
                raw = orjson.loads(raw)
        if not isinstance(raw, list | tuple):
            raise TamisError(f"{quoted(raw)} is not a list of [start, end, type] spans.")
        spans = sorted({self._span(span, text) for span in raw})
        for first, second in pairwise(spans):
            if second[0] < first[1]:
                raise TamisError(
                    f"The spans {first[0]}–{first[1]} and {second[0]}–{second[1]} overlap. "
                    "Keep one of them."
                )
        return [list(span) for span in spans]

    def _span(self, raw: Any, text: str) -> tuple[int, int, str]:
        match raw:
            case [int(start), int(end), name] if bool not in (type(start), type(end)):
                if not 0 <= start < end <= len(text):
                    raise TamisError(
                        f"The span {start}–{end} is not inside its text, which has "
                        f"{len(text)} characters. Offsets count Unicode code points from 0."
                    )
                return start, end, self.label_name(name)
        raise TamisError(f"{quoted(raw)} is not a span. Write it as [start, end, type].")

    def to_array(self, values: Sequence[Value]) -> Array:
        indexed = (tuple((s, e, self._index[name]) for s, e, name in spans) for spans in values)
        return np.fromiter(indexed, object, len(values))

    def from_array(self, values: Array) -> list[Value]:
        labels = self.task.labels
        return [[[int(s), int(e), labels[k]] for s, e, k in spans] for spans in values]

    def describe(self, value: Value, text: str) -> str:
        return ", ".join(f"{text[start:end]} ({name})" for start, end, name in value) or "—"

    def settle(self, values: Sequence[Value], adjacent: AdjacentRule) -> Value:
        # A vote span by span could give a label that nobody chose.
        return values[0] if all(value == values[0] for value in values) else None

    def agreement(self, items: Array, values: Sequence[Value]) -> float | None:
        first, second = rating_pairs(items)
        spans = self.to_array(values)
        return span_agreement(spans[first], spans[second])

    def lean(self, own: Sequence[Value], others: Sequence[Value]) -> Lean:
        return Lean((sum(map(len, own)) - sum(map(len, others))) / len(own))

    def likeness(self, value: Value, right: Value) -> float:
        shared = len(self.common([value, right]))
        return 2 * shared / (len(value) + len(right)) if value or right else 1.0

    def common(self, values: Sequence[Value]) -> Value:
        shared = set.intersection(*(set(map(tuple, spans)) for spans in values))
        return [list(span) for span in sorted(shared)]

    def current(self, stored: Value) -> Value:
        return [[start, end, self.label_name(name)] for start, end, name in stored]

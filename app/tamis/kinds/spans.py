"""Typed character ranges: Unicode code points, end-exclusive, never overlapping."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import orjson

from tamis.errors import TamisError
from tamis.kinds.base import AdjacentRule, Kind, Value, quoted
from tamis.learning.task import Array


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

"""An ordinal score for each trait, or a condition code in place of them all."""

import re
from collections.abc import Sequence
from contextlib import suppress
from statistics import median_high, median_low
from typing import Any

import numpy as np
import orjson

from tamis.errors import TamisError
from tamis.kinds.base import AdjacentRule, Kind, Lean, Value, majority
from tamis.learning.evaluation.agreement import rating_pairs
from tamis.learning.evaluation.metrics import qwk
from tamis.learning.task import Array
from tamis.names import name_key, quoted

CONDITION_CODES = ("blank", "off topic", "needs attention")

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,9})(?:[.,]0{0,2})?")


def whole_number(raw: Any) -> int | None:
    """Reads 3, 3.0 and 3,0 alike."""
    match = _WHOLE_NUMBER.fullmatch(str(raw).strip().replace("−", "-"))
    return int(match[1]) if match else None


def _settled(scores: Sequence[int], adjacent: AdjacentRule) -> int | None:
    """The middle score, if most of the scores are within a point of it."""
    low, high = median_low(scores), median_high(scores)
    if low != high and adjacent == "third read":
        return None
    first = next(score for score in scores if score in (low, high))
    middle = {"higher": high, "lower": low}.get(adjacent, first)
    return middle if 2 * sum(abs(score - middle) <= 1 for score in scores) > len(scores) else None


class ScoreKind(Kind):
    takes_third_read = True

    def parse(self, raw: Any, text: str) -> Value:
        if isinstance(raw, str):
            if (code := name_key(raw.replace("-", " ").replace("_", " "))) in CONDITION_CODES:
                return code
            if raw.lstrip().startswith("{"):
                with suppress(orjson.JSONDecodeError):
                    raw = orjson.loads(raw)
        traits = self.task.traits
        if not isinstance(raw, dict) and len(traits) == 1:
            return self._score(raw)
        by_trait = {name_key(k): v for k, v in raw.items()} if isinstance(raw, dict) else {}
        if by_trait.keys() != set(map(name_key, traits)):
            raise TamisError(f"Give one score for each trait: {', '.join(traits)}.")
        return self._value([self._score(by_trait[name_key(trait)]) for trait in traits])

    def _score(self, raw: Any) -> int:
        low, high = self.task.scale
        score = whole_number(raw)
        if score is None or not low <= score <= high:
            raise TamisError(f"{quoted(raw)} is not a whole score from {low} to {high}.")
        return score

    def _value(self, scores: Sequence[int]) -> Value:
        traits = self.task.traits
        return scores[0] if len(traits) == 1 else dict(zip(traits, scores, strict=True))

    def trains(self, value: Value) -> bool:
        return not isinstance(value, str)

    def to_array(self, values: Sequence[Value]) -> Array:
        traits = self.task.traits
        scores = values if len(traits) == 1 else [[v[t] for t in traits] for v in values]
        return np.array(scores, np.float64).reshape(len(values), len(traits))

    def from_array(self, values: Array) -> list[Value]:
        return [self._value(scores) for scores in values.astype(np.int64).tolist()]

    def describe(self, value: Value, text: str) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{trait} {value[trait]}" for trait in self.task.traits)
        return str(value)

    def _scores(self, value: Value) -> list[int]:
        return [value[trait] for trait in self.task.traits] if isinstance(value, dict) else [value]

    def settle(self, values: Sequence[Value], adjacent: AdjacentRule) -> Value:
        verdict = majority([value if isinstance(value, str) else "scored" for value in values])
        if verdict != "scored":
            return verdict
        by_trait = zip(*map(self._scores, filter(self.trains, values)), strict=True)
        scores = [s for trait in by_trait if (s := _settled(trait, adjacent)) is not None]
        return self._value(scores) if len(scores) == len(self.task.traits) else None

    def needs_attention(self, value: Value) -> bool:
        return bool(value == "needs attention")

    def agreement(self, items: Array, values: Sequence[Value]) -> float | None:
        """QWK between every two reads of an item, averaged over the traits that vary."""
        first, second = rating_pairs(items)
        traits = [(scores[first], scores[second]) for scores in self.to_array(values).T]
        kappas = [qwk(a, b, self.task.scale) for a, b in traits if len(a) and np.ptp([a, b])]
        return float(np.mean(kappas)) if kappas else None

    def lean(self, own: Sequence[Value], others: Sequence[Value]) -> Lean:
        return Lean(float(np.mean(self.to_array(own) - self.to_array(others))))

    def likeness(self, value: Value, right: Value) -> float:
        if isinstance(value, dict) and isinstance(right, dict):
            return sum(value[trait] == right[trait] for trait in right) / len(right)
        return float(value == right)

    def common(self, values: Sequence[Value]) -> Value:
        if not all(isinstance(value, dict) for value in values):
            return None
        return {t: s for t, s in values[0].items() if all(value[t] == s for value in values)}

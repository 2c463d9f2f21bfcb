"""The form in which an admin writes the prompt, the rubric and the anchor essays."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from tamis.errors import TamisError
from tamis.kinds.scores import whole_number
from tamis.names import quoted
from tamis.projects.settings import Settings
from tamis.web.forms import lines

_MOST_POINTS, _MOST_ROWS = 21, 200
_SPARE_ROWS = 4


class RubricRow(NamedTuple):
    score: int | None
    descriptor: str
    fixed: bool
    """On a wide scale, the admin chooses which scores to describe."""


def rows_to_fill(settings: Settings) -> dict[str, list[RubricRow]]:
    if settings.scale is None:
        return {}
    low, high = settings.scale
    points = range(high, low - 1, -1)
    narrow = len(points) <= _MOST_POINTS and len(points) * len(settings.traits) <= _MOST_ROWS
    rows = {}
    for trait in settings.traits:
        written = settings.rubric.get(trait, {})
        scores = points if narrow else sorted(written, reverse=True)
        rows[trait] = [RubricRow(score, written.get(score, ""), narrow) for score in scores]
        rows[trait] += [] if narrow else [RubricRow(None, "", False)] * _SPARE_ROWS
    return rows


def _prose(typed: str) -> str:
    return typed.replace("\r\n", "\n").strip()


class RubricForm(BaseModel):
    """The `row_` lists run side by side, and so do the `anchor_` lists."""

    prompt: str = ""
    low: int
    high: int
    traits: str = ""
    row_trait: list[str] = []
    row_score: list[str] = []
    row_descriptor: list[str] = []
    anchor_score: list[str] = []
    anchor_trait: list[str] = []
    anchor_text: list[str] = []
    anchor_comment: list[str] = []
    removed_anchors: list[int] = []

    def changes(self, settings: Settings) -> dict[str, Any]:
        traits = lines(self.traits) or list(settings.traits)
        settings.changed({"scale": (self.low, self.high), "traits": traits})
        # A trait whose line was retyped keeps what was written for it.
        gone = [trait for trait in settings.traits if trait not in traits]
        new = [trait for trait in traits if trait not in settings.traits]
        names = dict(zip(gone, new, strict=False)) | {trait: trait for trait in traits}
        return {
            "prompt": _prose(self.prompt),
            "scale": (self.low, self.high),
            "traits": traits,
            "rubric": self._rubric(names),
            "anchors": self._anchors(names),
        }

    def _score(self, typed: str, of: str) -> int:
        score = whole_number(typed)
        if score is None or not self.low <= score <= self.high:
            raise TamisError(
                f"Give {quoted(of)} a whole score from {self.low} to {self.high}, or remove it."
            )
        return score

    def _rubric(self, names: dict[str, str]) -> dict[str, dict[int, str]]:
        rubric: dict[str, dict[int, str]] = {}
        rows = zip(self.row_trait, self.row_score, map(_prose, self.row_descriptor), strict=False)
        for trait, typed, descriptor in rows:
            if descriptor and trait in names:
                levels, score = rubric.setdefault(names[trait], {}), self._score(typed, descriptor)
                if score in levels:
                    raise TamisError(f"The score {score} is described twice. Join the two.")
                levels[score] = descriptor
        return rubric

    def _anchors(self, names: dict[str, str]) -> list[dict[str, Any]]:
        anchors = []
        texts, comments = map(_prose, self.anchor_text), map(_prose, self.anchor_comment)
        rows = zip(self.anchor_score, self.anchor_trait, texts, comments, strict=False)
        for index, (typed, trait, text, comment) in enumerate(rows):
            if index in self.removed_anchors or not (text or comment):
                continue
            if not text:
                raise TamisError(f"The anchor with the note {quoted(comment)} needs its essay.")
            score, trait = self._score(typed, text), names.get(trait, "")
            anchors.append({"score": score, "trait": trait, "text": text, "comment": comment})
        return anchors

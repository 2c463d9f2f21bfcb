"""Turns a file's rows into items, or says what is wrong with each."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

import orjson

from tamis.config import config
from tamis.database.schema import to_json
from tamis.errors import TamisError
from tamis.formats.columns import CONTEXT_ROLES, is_export
from tamis.formats.label_cells import is_blank, trait_columns, without_point
from tamis.formats.table import OutsideAnswer, Row
from tamis.kinds import Value
from tamis.names import quoted
from tamis.pools.plan import Plan
from tamis.projects.settings import Settings

# What a wiki import adds for the card.
_WIKI_CONTEXT = ("before", "after", "site", "revision", "footnote")
_LONGEST_ID = 500


class NewItem(NamedTuple):
    external_id: str
    text: str
    weak: int | None
    given: Value
    trusted: Value
    context: dict[str, Any] | None
    extra: dict[str, Any] | None
    answers: Sequence[OutsideAnswer]


class RowChecker:
    def __init__(self, plan: Plan, columns: list[str], settings: Settings) -> None:
        roles = plan.checked_roles(columns)
        self._kind = settings.kind
        self._most_characters = config().max_characters
        self._text, self._id = roles["text"], roles.get("id")
        self._given, self._trusted = roles.get("given"), roles.get("label")
        self._checks_labels = plan.labels_are == "check"
        self._context = {role: roles[role] for role in CONTEXT_ROLES if role in roles}
        if settings.preset == "citation":
            self._context |= {name: name for name in _WIKI_CONTEXT if name in columns}
        # An export still has the trait columns as they were imported, beside the label.
        self._traits = {} if is_export(columns) else trait_columns(columns, settings.traits)
        self.column_roles = {column: role for role, column in self._context.items()}
        self.column_roles |= {roles[role]: role for role in ("id", "text") if role in roles}
        self._copies: Counter[bytes] = Counter()
        self._has_labels = bool(self._trusted or self._traits)
        self._labels = frozenset(settings.labels if settings.task.kind == "class" else ())
        self._is_test = plan.labels_are == "test"

    def check(self, row: Row) -> NewItem:
        cells = row.cells
        text = cells.get(self._text)
        if type(text) is not str or not 0 < len(text) <= self._most_characters or text.isspace():
            text = self._text_of(text)
        given = self._value(cells.get(self._given), text) if self._given else None
        label = self._value(self._label_cell(cells), text) if self._has_labels else None
        extra = cells.copy()
        for name in self.column_roles:
            extra.pop(name, None)
        answers = self._answers(row, text) if row.answers else ()
        if self._checks_labels and given is None:
            given, label = label, None
            if answers:  # As answers they would settle the item, and nobody would check it.
                extra["annotators"], answers = dict(answers), ()
        elif label == given and cells.get("source") == "given":
            label = None  # An export repeats the given label of items that nobody has reviewed.
        elif answers and not self._is_test and any(a.value is not None for a in answers):
            label = None  # It follows from the answers.
        context = self._context_of(cells) if self._context else None
        footnote = context.get("footnote") if context else None
        return NewItem(
            self._id_of(cells.get(self._id)) if self._id else self._id_from_text(text),
            text,
            int(footnote == "cited") if footnote else None,
            given,
            label,
            context,
            extra or None,
            answers,
        )

    def _answers(self, row: Row, text: str) -> Sequence[OutsideAnswer]:
        """Each person's last."""
        values = {name: self._value(value, text) for name, value in row.answers}
        return [OutsideAnswer(*answer) for answer in values.items()]

    def _context_of(self, cells: dict[str, Any]) -> dict[str, Any] | None:
        context = {r: cells[c] for r, c in self._context.items() if cells.get(c) is not None}
        for side in ("before", "after"):
            if isinstance(context.get(side), str):  # A spreadsheet holds these lists as JSON.
                with suppress(orjson.JSONDecodeError):
                    context[side] = orjson.loads(context[side] or "[]")
        return context or None

    def _label_cell(self, cells: dict[str, Any]) -> Any:
        if self._traits and not all(is_blank(cells.get(c)) for c in self._traits.values()):
            return {trait: cells.get(column, "") for trait, column in self._traits.items()}
        return cells.get(self._trusted) if self._trusted else None

    def _value(self, cell: Any, text: str) -> Value:
        if type(cell) is str and cell in self._labels:
            return cell
        if is_blank(cell) or (cell == [] and self._kind.task.kind != "spans"):
            return None
        return self._kind.parse(without_point(cell), text)

    def _text_of(self, cell: Any) -> str:
        if type(cell) in (int, float):
            cell = str(without_point(cell))
        if is_blank(cell):
            # A pupil who wrote nothing still needs the condition code for it.
            if self._kind.task.kind == "score" and self._id:
                return cell or ""
            raise TamisError(f"The column “{self._text}” is empty.")
        if not isinstance(cell, str):
            raise TamisError(f"The column “{self._text}” holds {quoted(to_json(cell))}, not text.")
        if len(cell) > self._most_characters:
            raise TamisError(
                f"The text has {len(cell):,} characters, and the limit is "
                f"{self._most_characters:,}. Split it."
            )
        return cell

    def _id_of(self, cell: Any) -> str:
        if type(cell) is str and 0 < len(cell) <= _LONGEST_ID and not cell.isspace():
            return cell
        if is_blank(cell):
            raise TamisError(f"The column “{self._id}” is empty. Give every row an id, or none.")
        external_id = cell if isinstance(cell, str) else str(to_json(without_point(cell)))
        if len(external_id) > _LONGEST_ID:
            raise TamisError(f"The id is longer than {_LONGEST_ID} characters.")
        return external_id

    def _id_from_text(self, text: str) -> str:
        """The same file gives the same ids, so importing it again adds nothing."""
        digest = blake2b(text.encode(), digest_size=8).digest()
        self._copies[digest] += 1
        copy = self._copies[digest]
        return f"t{digest.hex()}" if copy == 1 else f"t{digest.hex()}-{copy}"

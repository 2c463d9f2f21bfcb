"""The first half of an import: checks the whole file, and changes nothing in the database."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import select

from tamis.config import config
from tamis.database.engine import reading
from tamis.database.schema import to_json
from tamis.errors import TamisError, TooLarge
from tamis.formats.table import BadRow, Row, Table
from tamis.kinds.base import quoted
from tamis.learning.task import Progress
from tamis.pools.checking import NewItem, RowChecker
from tamis.pools.models import Item
from tamis.pools.plan import Plan
from tamis.pools.slices import drawer
from tamis.projects.models import Project

UPLOAD, BATCHES, BAD_ROWS = "upload", "batches.jsonl", "bad-rows.jsonl"

# One batch is one transaction, during which answers wait.
_BATCH_ROWS, _BATCH_CHARACTERS = 2000, 2_000_000
_PROBLEMS_SHOWN = 5


class Checked(BaseModel):
    new: int = 0
    footnoted: int = 0
    already_here: int = 0
    bad: int = 0
    columns: dict[str, str] = {}
    notes: list[str] = []


def stage(project: Project, folder: Path, name: str, plan: Plan, progress: Progress) -> Checked:
    """Writes the new items to `BATCHES`, a batch a line, and the faulty rows to `BAD_ROWS`."""
    settings = project.settings.changed(plan.settings)
    if settings.missing:
        raise TamisError(settings.missing)
    with (
        plan.open(folder / UPLOAD, name, settings) as (table, plan),
        (folder / BATCHES).open("wb") as batches,
        (folder / BAD_ROWS).open("wb") as bad_rows,
    ):
        sieve = _Sieve(project, RowChecker(plan, table.columns, settings), table.unit)
        checked, problems = sieve.checked, list[BadRow]()
        while rows := list(islice(table.rows, _BATCH_ROWS)):
            good, bad = sieve.sift(rows)
            batches.writelines(_line(batch) for batch in _stored_batches(project, good))
            bad_rows.writelines(_line(list(row)) for row in bad)
            problems += bad[: _PROBLEMS_SHOWN - len(problems)]
            if project.items + checked.new > (most := config().max_items):
                raise TooLarge(f"A project holds at most {most:,} items. Split the file.")
            progress(table.share_read(), "Checking the file")
        batches.flush()
        os.fsync(batches.fileno())
    if problems and not plan.skip_bad_rows:
        raise TamisError(_refusal(table, problems, checked.bad))
    if not (checked.new or checked.already_here):
        raise TamisError("The file has no rows with a text. Nothing was imported.")
    checked.columns = {
        column: sieve.checker.column_roles.get(column, "") for column in table.columns
    }
    checked.notes = table.notes
    return checked


def _line(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)


def _refusal(table: Table, problems: list[BadRow], count: int) -> str:
    lines = [f"{table.unit.capitalize()} {row.line}: {row.problem}" for row in problems]
    if count > len(problems):
        lines.append(f"And {count - len(problems):,} more.")
    return "\n".join([*lines, "Nothing was imported."])


class _Sieve:
    """Parts rows into new items, faulty rows, and items that the project already has."""

    def __init__(self, project: Project, checker: RowChecker, unit: str) -> None:
        self.checker, self.checked = checker, Checked()
        self._project, self._unit = project, unit
        self._seen: dict[str, tuple[int, int]] = {}

    def sift(self, rows: list[Row | BadRow]) -> tuple[list[NewItem], list[BadRow]]:
        valid: list[tuple[Row, NewItem]] = []
        bad = []
        for row in rows:
            if isinstance(row, BadRow):
                bad.append(row)
                continue
            try:
                valid.append((row, self.checker.check(row)))
            except TamisError as error:
                bad.append(_bad(row, str(error)))
        stored = self._stored_texts([item.external_id for _, item in valid])
        good = []
        for row, item in valid:
            content = hash((item.text, str(item.given), str(item.trusted)))
            repeated = item.external_id in self._seen
            line, first_content = self._seen.setdefault(item.external_id, (row.line, content))
            if first_content != content:
                clash = f"is also on {self._unit} {line}, with another text or label"
                bad.append(_bad(row, f"The id {quoted(item.external_id)} {clash}."))
            elif stored.get(item.external_id, item.text) != item.text:
                clash = "is already in this project, with another text"
                bad.append(_bad(row, f"The id {quoted(item.external_id)} {clash}."))
            elif repeated or item.external_id in stored:
                self.checked.already_here += 1
            else:
                good.append(item)
        self.checked.new += len(good)
        self.checked.footnoted += sum(item.weak == 1 for item in good)
        self.checked.bad += len(bad)
        return good, sorted(bad)

    def _stored_texts(self, external_ids: list[str]) -> dict[str, str]:
        if not self._project.items:
            return {}
        known = select(Item.external_id, Item.text).where(
            Item.project_id == self._project.id, Item.external_id.in_(external_ids)
        )
        with reading() as db:
            return dict(db.execute(known).all())


def _bad(row: Row, problem: str) -> BadRow:
    return BadRow(row.line, problem, str(to_json(row.cells)))


STAGED_COLUMNS = ("external_id", "draw", "weak", "given", "trusted", "text", "context", "extra")


def _stored_batches(project: Project, items: list[NewItem]) -> Iterator[list[list[Any]]]:
    """Rows of `STAGED_COLUMNS` as the database stores them, each followed by its answers."""
    draw = drawer(project)
    batch: list[list[Any]] = []
    size = 0
    for external_id, text, weak, given, trusted, context, extra, answers in items:
        labels = to_json(given), to_json(trusted)
        others = to_json(context), to_json(extra), [list(answer) for answer in answers]
        batch.append([external_id, draw(text), weak, *labels, text, *others])
        size += len(text)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

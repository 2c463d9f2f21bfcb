"""The first half of an import: checks the whole file, and changes nothing in the database."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from pydantic import BaseModel
from sqlalchemy import select

from tamis.config import config
from tamis.database.engine import reading
from tamis.errors import TamisError, TooLarge
from tamis.formats.table import BadRow, Row, Table
from tamis.learning.task import Progress
from tamis.names import quoted
from tamis.pools import bad_rows
from tamis.pools.bad_rows import Fault
from tamis.pools.checking import NewItem, RowChecker
from tamis.pools.models import Item
from tamis.pools.plan import Plan
from tamis.pools.slices import drawer
from tamis.projects.models import Project
from tamis.projects.service import refuse_orphaning
from tamis.projects.settings import Settings

UPLOAD, BATCHES = "upload", "batches.jsonl"

# One batch is one transaction, during which answers wait.
_BATCH_ROWS, _BATCH_CHARACTERS = 2000, 2_000_000
_ANSWER_WEIGHT = 10_000
"""Storing an answer takes as long as storing this many characters."""
_PROBLEMS_SHOWN = 5


class Checked(BaseModel):
    new: int = 0
    footnoted: int = 0
    already_here: int = 0
    bad: int = 0
    answers: int = 0
    columns: dict[str, str] = {}
    notes: list[str] = []


def settings_for(project: Project, plan: Plan) -> Settings:
    settings = project.settings.changed(plan.settings)
    if settings.missing:
        raise TamisError(settings.missing)
    if project.items:
        refuse_orphaning(project.settings, settings)
    return settings


def stage(project: Project, folder: Path, name: str, plan: Plan, progress: Progress) -> Checked:
    """Writes the new items to `BATCHES`, a batch a line, and the faulty rows beside them."""
    settings = settings_for(project, plan)
    (folder / bad_rows.FILE).unlink(missing_ok=True)
    draft = folder / "faults.part"
    with (
        plan.open(folder / UPLOAD, name, settings) as (table, filled),
        (folder / BATCHES).open("wb") as batches,
        draft.open("wb") as faults,
    ):
        first_columns = set(table.columns)
        sieve = _Sieve(project, RowChecker(filled, table.columns, settings), table.unit)
        checked, problems = sieve.checked, list[Fault]()
        while rows := _some(table.rows, (filled.roles or {})["text"]):
            good, bad = sieve.sift(rows)
            for batch in _stored_batches(project, good):
                batches.write(orjson.dumps(batch, option=orjson.OPT_APPEND_NEWLINE))
            faults.writelines(bad_rows.as_line(*fault) for fault in bad)
            problems += bad[: _PROBLEMS_SHOWN - len(problems)]
            if project.items + checked.new > (most := config().max_items):
                raise TooLarge(f"A project holds at most {most:,} items. Split the file.")
            progress(table.share_read(), "Checking the file")
        batches.flush()
        os.fsync(batches.fileno())
    filled.refuse_absent(table.columns)
    if not plan.roles and (late := _late_roles(plan, table, first_columns, settings)):
        return stage(project, folder, name, plan.model_copy(update={"named": late}), progress)
    draft.replace(folder / bad_rows.FILE)
    if problems and not (plan.skip_bad_rows and (checked.new or checked.already_here)):
        raise TamisError(_refusal(table, problems, checked.bad))
    if not (checked.new or checked.already_here):
        raise TamisError("The file has no rows with a text. Nothing was imported.")
    checked.columns = {
        column: sieve.checker.column_roles.get(column, "") for column in table.columns
    }
    checked.notes = list(table.notes)
    if sieve.has_annotators_column:
        checked.columns.setdefault("annotators", "")
        checked.notes.append(
            "These labels are to be checked, so who gave them is kept in the column “annotators”."
        )
    if sieve.blank:
        checked.notes.append(f"{sieve.blank:,} row(s) have no text, and came in as blank essays.")
    if sieve.answers_left_out:
        checked.notes.append(
            f"{sieve.answers_left_out:,} answer(s) were to items already here, and were left out."
        )
    return checked


def _some(rows: Iterator[Row | BadRow], text_column: str) -> list[Row | BadRow]:
    """A batch of rows, cut short where texts are long."""
    taken: list[Row | BadRow] = []
    size = 0
    while len(taken) < _BATCH_ROWS and size < _BATCH_CHARACTERS:
        if not (more := list(islice(rows, 50))):
            break
        taken += more
        size += len(more) * len(str(more[0].cells.get(text_column) if type(more[0]) is Row else ""))
    return taken


def _late_roles(
    plan: Plan, table: Table, first_columns: set[str], settings: Settings
) -> dict[str, str] | None:
    """In JSON, the first label may come after the rows that the roles were guessed from."""
    early = plan.guessed_roles([c for c in table.columns if c in first_columns], (), settings)
    guessed = plan.guessed_roles(table.columns, (), settings)
    late = {role: guessed[role] for role in guessed.keys() - early.keys() - {"id", "text"}}
    return plan.named | late if late else None


def _refusal(table: Table, problems: list[Fault], count: int) -> str:
    lines = [f"{table.unit.capitalize()} {row.line}: {problem}" for row, problem in problems]
    if count > len(problems):
        lines.append(f"And {count - len(problems):,} more.")
    return "\n".join([*lines, "Nothing was imported."])


class _Sieve:
    """Parts rows into new items, faulty rows, and items that the project already has."""

    def __init__(self, project: Project, checker: RowChecker, unit: str) -> None:
        self.checker, self.checked = checker, Checked()
        self.has_annotators_column, self.answers_left_out, self.blank = False, 0, 0
        self._project, self._unit = project, unit
        self._seen: dict[str, tuple[int, int]] = {}

    def sift(self, rows: list[Row | BadRow]) -> tuple[list[NewItem], list[Fault]]:
        valid: list[tuple[Row, NewItem]] = []
        bad: list[Fault] = []
        for row in rows:
            if isinstance(row, BadRow):
                bad.append((row, row.problem))
                continue
            try:
                valid.append((row, self.checker.check(row)))
            except TamisError as error:
                bad.append((row, str(error)))
        good = self._new_items(valid, bad)
        if any(row.answers and not item.answers for row, item in valid):
            self.has_annotators_column = True
        self.blank += sum(not item.text or item.text.isspace() for item in good)
        self.checked.new += len(good)
        self.checked.footnoted += sum(item.weak == 1 for item in good)
        self.checked.answers += sum(len(item.answers) for item in good)
        self.checked.already_here += len(rows) - len(good) - len(bad)
        self.checked.bad += len(bad)
        return good, sorted(bad, key=lambda fault: fault[0].line)

    def _new_items(self, valid: list[tuple[Row, NewItem]], bad: list[Fault]) -> list[NewItem]:
        stored, seen, good = self._stored_texts(valid), self._seen, []
        for row, item in valid:
            id_ = item.external_id
            content = row.line, hash((item.text, str(item.given), str(item.trusted)))
            first = seen.setdefault(id_, content)
            if first is content and id_ not in stored:
                good.append(item)
            elif first[1] != content[1]:
                clash = f"is also on {self._unit} {first[0]}, with another text or label"
                bad.append((row, f"The id {quoted(id_)} {clash}."))
            elif stored.get(id_, item.text) != item.text:
                clash = "is already in this project, with another text"
                bad.append((row, f"The id {quoted(id_)} {clash}."))
            else:
                self.answers_left_out += len(item.answers)
        return good

    def _stored_texts(self, valid: list[tuple[Row, NewItem]]) -> dict[str, str]:
        if not self._project.items:
            return {}
        known = select(Item.external_id, Item.text).where(
            Item.project_id == self._project.id,
            Item.external_id.in_([item.external_id for _, item in valid]),
        )
        with reading() as db:
            return dict(db.execute(known).all())


Batch = dict[str, Sequence[Any]]
"""Columns of `items` as the database stores them, and `answers`. Columns are quicker than rows."""


def _stored_batches(project: Project, items: list[NewItem]) -> Iterator[Batch]:
    draw = drawer(project)
    start = size = 0
    for end, item in enumerate(items, 1):
        size += len(item.text) + _ANSWER_WEIGHT * len(item.answers)
        if size > _BATCH_CHARACTERS or end == len(items):
            columns = zip(*items[start:end], strict=True)
            batch: Batch = dict(zip(NewItem._fields, columns, strict=True))
            for name in ("given", "trusted", "context", "extra"):
                batch[name] = [None if v is None else orjson.dumps(v).decode() for v in batch[name]]
            batch["draw"] = list(map(draw, batch["text"]))
            batch["answers"] = [
                answers and list(map(list, answers)) for answers in batch["answers"]
            ]
            yield batch
            start, size = end, 0

"""A model's suggestions for every row of a file, or every item of a pool, as a table."""

from collections.abc import Iterator
from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import select

from tamis.config import config
from tamis.database.engine import reading
from tamis.errors import TamisError
from tamis.formats.columns import CONTEXT_ROLES, guess_roles
from tamis.formats.read import open_table
from tamis.formats.table import BadRow, ReadOptions, Row
from tamis.learning.task import Passage, Progress, ignore_progress
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis_workers.pool_view import feature_store, fetch_passages
from tamis_workers.predictor import Predictor, Suggestion

_ADDED = ("suggestion", "confidence")
_ROWS_AT_ONCE = 1024


class Suggested(NamedTuple):
    columns: list[str]
    batches: Iterator[list[list[Any]]]
    notes: list[str]


def _cells(suggestion: Suggestion) -> list[Any]:
    return [suggestion[0], round(suggestion[1], 4)]


def _watch(predictor: Predictor, progress: Progress, done: int, total: int) -> None:
    step = f"{done:,} of {total:,}"
    progress(done / max(1, total), step)
    predictor.watch(lambda *_: progress(done / max(1, total), step))


def suggest_for_pool(predictor: Predictor, project: Project, progress: Progress) -> Suggested:
    """A quick model reads the stored features, where there are any."""
    items = select(Item.id, Item.external_id, Item.text, Item.context)
    items = items.where(Item.project_id == project.id).order_by(Item.id).limit(_ROWS_AT_ONCE)
    revision = predictor.encoder_revision
    pool = None if revision is None else feature_store(project, revision).pool(fetch_passages)

    def batches() -> Iterator[list[list[Any]]]:
        after = done = 0
        while True:
            _watch(predictor, progress, done, project.items)
            with reading() as db:
                found = db.execute(items.where(Item.id > after)).all()
            if not found:
                return
            after, done = found[-1].id, done + len(found)
            ids = np.array([item.id for item in found])
            rows = pool.rows_of(ids) if pool else np.full(len(ids), -1)
            stored = iter(predictor.read_rows(pool, rows[rows >= 0]) if pool else ())
            unread = compress(found, rows < 0)
            fresh = iter(predictor.read([Passage(i.text, i.context or {}) for i in unread]))
            yield [
                [item.external_id, item.text, *_cells(next(stored if row >= 0 else fresh))]
                for item, row in zip(found, rows, strict=True)
            ]

    return Suggested(["id", "text", *_ADDED], batches(), [])


def suggest_for_file(
    predictor: Predictor,
    path: Path,
    name: str,
    text_column: str | None = None,
    progress: Progress = ignore_progress,
) -> Suggested:
    """Every row comes out in its place, with its own columns. One that cannot be read says why."""
    options = ReadOptions(language=predictor.task.language, max_bytes=config().max_upload_bytes)
    # A first pass, since some formats name a column only where it first occurs.
    total = bad = 0
    with open_table(path, name, options) as table:
        for total, row in enumerate(table.rows, 1):  # noqa: B007
            bad += isinstance(row, BadRow)
            progress(0, "Checking the file")
    columns, notes = list(table.columns), list(table.notes)
    roles = guess_roles(columns, kind=predictor.task.kind)
    text_column = text_column or roles.get("text")
    if text_column is None or text_column not in columns:
        raise TamisError(
            f"No column holds the texts. The file has: {', '.join(columns[:30]) or 'none'}. "
            "Name that column “text”."
        )
    if bad:
        notes.append(f"{bad:,} rows could not be read. The column “problem” says why.")
    added = [*_ADDED, *["problem"] * bool(bad)]

    def passage_of(row: Row | BadRow) -> Passage | None:
        text = row.cells.get(text_column) if isinstance(row, Row) else None
        if isinstance(row, BadRow) or text is None or not str(text).strip():
            return None
        context = {role: row.cells.get(roles.get(role, "")) for role in CONTEXT_ROLES}
        return Passage(str(text), {role: str(cell) for role, cell in context.items() if cell})

    def line_of(row: Row | BadRow, suggestion: Suggestion | None) -> list[Any]:
        if isinstance(row, BadRow):
            problem = f"{table.unit.capitalize()} {row.line}: {row.problem}"
            return [*[None] * (len(columns) + len(_ADDED)), problem]
        said = _cells(suggestion) if suggestion else [None, None]
        return [*map(row.cells.get, columns), *said, *[None] * bool(bad)]

    def batches() -> Iterator[list[list[Any]]]:
        done = 0
        with open_table(path, name, options) as again:
            while rows := list(islice(again.rows, _ROWS_AT_ONCE)):
                _watch(predictor, progress, done, total)
                passages, done = list(map(passage_of, rows)), done + len(rows)
                said = iter(predictor.read([passage for passage in passages if passage]))
                yield [
                    line_of(row, next(said) if passage else None)
                    for row, passage in zip(rows, passages, strict=True)
                ]

    return Suggested([*_apart_from(added, columns), *added], batches(), notes)


def _apart_from(added: list[str], columns: list[str]) -> list[str]:
    names = []
    for column in columns:
        name = column
        while name in added or name in names or (name != column and name in columns):
            name = f"original_{name}"
        names.append(name)
    return names

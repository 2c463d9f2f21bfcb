"""The rows that an import could not use, as a table to repair and import again."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from tamis.errors import NotFound
from tamis.formats.columns import BAD_ROW_COLUMNS
from tamis.formats.table import BadRow, Row

FILE = "bad-rows.jsonl"

Fault = tuple[Row | BadRow, str]


def as_line(row: Row | BadRow, problem: str) -> bytes:
    raw, cells = (None, row.cells) if isinstance(row, Row) else (row.raw, {})
    return orjson.dumps([row.line, problem, raw, cells], option=orjson.OPT_APPEND_NEWLINE)


def exist(folder: Path) -> bool:
    return (folder / FILE).exists() and (folder / FILE).stat().st_size > 0


def first_rows(folder: Path, most: int) -> list[Row]:
    """Those that were read well, and were refused for what they hold."""
    if not exist(folder):
        return []
    with (folder / FILE).open("rb") as lines:
        faults = map(orjson.loads, islice(lines, most))
        return [Row(line, cells) for line, _, _, cells in faults if cells]


def table(folder: Path) -> tuple[list[str], Iterator[list[list[Any]]]]:
    if not exist(folder):
        raise NotFound("This import has no faulty rows on file.")
    with (folder / FILE).open("rb") as lines:
        columns = list({name: None for line in lines for name in orjson.loads(line)[3]})
    names = list(BAD_ROW_COLUMNS)
    for name in columns:
        while name in names:
            name = f"original_{name}"
        names.append(name)

    def batches() -> Iterator[list[list[Any]]]:
        with (folder / FILE).open("rb") as lines:
            while rows := list(map(orjson.loads, islice(lines, 500))):
                yield [[*about, *map(cells.get, columns)] for *about, cells in rows]

    return names, batches()

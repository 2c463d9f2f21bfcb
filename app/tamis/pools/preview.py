"""A look at the start of a file, before anything is imported."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from tamis.formats.columns import suggest_text_column
from tamis.formats.table import BadRow, Row, Table
from tamis.kinds.base import name_key
from tamis.kinds.scores import whole_number
from tamis.pools.checking import is_blank
from tamis.pools.plan import Plan
from tamis.projects.settings import Settings

_MOST_ROWS, _MOST_SECONDS = 50_000, 0.3
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Preview:
    plan: Plan
    table: Table
    rows: list[Row]
    problems: list[BadRow]
    labels: dict[str, int]
    """Each label in the rows read, with its count."""
    scale: tuple[int, int] | None


def preview(path: Path, name: str, plan: Plan, settings: Settings) -> Preview:
    rows: list[Row] = []
    problems: list[BadRow] = []
    deadline = time.monotonic() + _MOST_SECONDS
    with plan.open(path, name, settings) as (table, plan):
        for count, row in enumerate(table.rows):
            if isinstance(row, Row):
                rows.append(row)
            else:
                problems.append(row)
            if count >= _MOST_ROWS or (count >= 200 and time.monotonic() > deadline):
                break
    roles = dict(plan.roles or {})
    if "text" not in roles and (column := suggest_text_column(table.columns, rows[:200])):
        roles["text"] = column
    if "given" in roles and "label" not in roles:
        # People see one column of existing labels, and say what it is for.
        roles["label"] = roles.pop("given")
        plan = plan.model_copy(update={"labels_are": "check"})
    columns = [roles[role] for role in ("given", "label") if role in roles]
    cells = [row.cells.get(column) for row in rows for column in columns]
    cells += [answer.value for row in rows for answer in row.answers]
    cells = [cell for cell in cells if not is_blank(cell)]
    kind = settings.task.kind
    scores = [score for score in map(whole_number, cells) if score is not None]
    return Preview(
        plan.model_copy(update={"roles": roles}),
        table,
        rows[:_ROWS_SHOWN],
        problems[:_ROWS_SHOWN],
        {} if kind == "score" else _count_names(_names_in(cells, spans=kind == "spans")),
        (min(scores), max(scores)) if kind == "score" and len(set(scores)) > 1 else None,
    )


def _names_in(cells: list[Any], *, spans: bool) -> list[Any]:
    if not spans:
        return [name for cell in cells for name in (cell if isinstance(cell, list) else [cell])]
    names = []
    for cell in cells:
        with suppress(ValueError, TypeError):  # The import itself reports such a row.
            names += [
                name for _, _, name in (orjson.loads(cell) if isinstance(cell, str) else cell)
            ]
    return names


def _count_names(names: list[Any]) -> dict[str, int]:
    """Spellings of one label count together, under the commonest of them."""
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name, count in Counter(str(name).strip() for name in names).most_common():
        counts[spelling.setdefault(name_key(name), name)] += count
    return dict(counts.most_common())

"""A look at the start of a file, before anything is imported."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tamis.formats.columns import suggest_text_column
from tamis.formats.label_cells import count_labels, decoded, is_blank, scores_in, trait_columns
from tamis.formats.table import BadRow, Row, Table
from tamis.kinds.scores import whole_number
from tamis.pools import bad_rows
from tamis.pools.plan import Plan
from tamis.projects.settings import Settings

_MOST_ROWS, _MOST_SECONDS = 50_000, 0.3
_ROWS_SHOWN, _COLUMNS_SHOWN = 5, 8


@dataclass(frozen=True)
class Preview:
    plan: Plan
    table: Table
    """Without its rows."""
    rows: list[Row]
    problems: list[BadRow]
    labels: dict[str, int]
    """Each label in the rows read, with its count."""
    scale: tuple[int, int] | None
    shown_columns: list[str]
    """Those with a role come first, where there are too many to show."""
    annotators: list[str]
    trait_columns: list[str]
    """The columns that hold the traits' scores."""
    score_columns: list[str]
    """Those that could."""


def preview(path: Path, name: str, plan: Plan, settings: Settings) -> Preview:
    rows: list[Row] = []
    problems: list[BadRow] = []
    deadline = time.thread_time() + _MOST_SECONDS
    with plan.open(path, name, settings) as (table, plan):
        for count, row in enumerate(table.rows):
            if isinstance(row, Row):
                rows.append(row)
            else:
                problems.append(row)
            if count >= _MOST_ROWS or (
                count >= 200 and count % 50 == 0 and time.thread_time() > deadline
            ):
                break
    # A rare label far down the file shows up once an import has been refused for it.
    last = rows[-1].line if rows else 0
    rows += [row for row in bad_rows.first_rows(path.parent, 5000) if row.line > last]
    roles = dict(plan.roles or {})
    if "text" not in roles and (column := suggest_text_column(table.columns, rows[:200])):
        roles["text"] = column
    if "given" in roles and "label" not in roles:
        # People see one column of existing labels, and say what it is for.
        roles["label"] = roles.pop("given")
        plan = plan.model_copy(update={"labels_are": "check"})
    columns = [roles[role] for role in ("given", "label") if role in roles]
    traits = trait_columns(table.columns, plan.settings.get("traits") or settings.traits)
    columns = list(traits.values()) or columns
    cells = [row.cells.get(column) for row in rows for column in columns]
    cells += [answer.value for row in rows for answer in row.answers]
    cells = [cell for cell in cells if not is_blank(cell)]
    kind = settings.task.kind
    scores = scores_in(cells) if kind == "score" else []
    first = [roles[role] for role in ("id", "text") if role in roles] + columns
    shown = list(dict.fromkeys([*first, *table.columns]))[: max(_COLUMNS_SHOWN, len(first))]
    return Preview(
        plan.model_copy(update={"roles": roles}),
        replace(table, rows=iter(()), share_read=float),
        [_with_quoted_spans(row, roles) if kind == "spans" else row for row in rows[:_ROWS_SHOWN]],
        problems[:_ROWS_SHOWN],
        {} if kind == "score" else count_labels(cells, spans=kind == "spans"),
        (min(scores), max(scores)) if kind == "score" and len(set(scores)) > 1 else None,
        shown,
        list(dict.fromkeys(answer.annotator for row in rows for answer in row.answers)),
        list(traits.values()),
        _score_columns(table.columns, rows[:200], roles) if kind == "score" else [],
    )


def _score_columns(columns: list[str], rows: list[Row], roles: dict[str, str]) -> list[str]:
    def holds_scores(column: str) -> bool:
        cells = [row.cells.get(column) for row in rows]
        numbers = {whole_number(cell) for cell in cells if not is_blank(cell)}
        return len(numbers) > 1 and all(n is not None and abs(n) <= 100 for n in numbers)

    taken = roles.get("id"), roles.get("text")
    return [column for column in columns if column not in taken and holds_scores(column)]


def _with_quoted_spans(row: Row, roles: dict[str, str]) -> Row:
    """A wrong encoding shifts spans, which shows only in the words that they cover."""
    with suppress(ValueError, TypeError, KeyError):
        text, spans = row.cells[roles["text"]], decoded(row.cells[roles["label"]])
        quotes = ", ".join(f"{text[start:end]} ({name})" for start, end, name in spans)
        return row._replace(cells=row.cells | {roles["label"]: quotes})
    return row

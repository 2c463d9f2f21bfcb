"""Writes the tables of docs/methods.md from those of the strategies and learners."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin

import orjson
import typer

from tamis.learning.learners.table import LEARNERS, Learner
from tamis.learning.reach import DEEP_CAP
from tamis.learning.strategies.table import STRATEGIES, Strategy

_GENERATED = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def with_current_tables(page: str) -> str:
    """Refills each `<!-- generated: NAME -->` block of a Markdown page."""
    rows: list[Strategy | Learner] = [*STRATEGIES.values(), *LEARNERS.values()]
    tables = {
        "strategies": _markdown(
            ("Name", "What it does", "Kinds", "Needs", "Cost", "Cap"),
            (
                (_names(r), r.summary, _list(r.kinds), _list(sorted(r.needs)), r.cost, _cap(r))
                for r in STRATEGIES.values()
            ),
        ),
        "learners": _markdown(
            ("Name", "What it does", "Kinds", "Gives", "Cost"),
            (
                (_names(r), r.summary, _list(r.kinds), _list(sorted(r.gives)), r.cost)
                for r in LEARNERS.values()
            ),
        ),
        "strategy-options": _options(STRATEGIES.values()),
        "learner-options": _options(LEARNERS.values()),
        "sources": _markdown(
            ("Name", "Source", "Departures and choices"),
            _grouped((r.name, (r.source, r.departures)) for r in rows if r.source or r.departures),
        ),
    }
    return _GENERATED.sub(lambda block: block[1] + tables[block[2]] + block[3], page)


def _list(words: Iterable[str]) -> str:
    return ", ".join(words)


def _names(row: Strategy | Learner) -> str:
    aliases = row.aliases if isinstance(row, Strategy) else ()
    return " or ".join(f"`{name}`" for name in (row.name, *aliases))


def _cap(row: Strategy) -> str:
    return f"{row.cap:,}" if row.cap else f"{DEEP_CAP:,} if deep" * row.reads_all


def _grouped(entries: Iterable[tuple[str, tuple[str, ...]]], total: int = 0) -> list[Sequence[str]]:
    """Joins the names that share the same cells into one row; "all" if there are `total`."""
    names: dict[tuple[str, ...], list[str]] = {}
    for name, cells in entries:
        names.setdefault(cells, []).append(f"`{name}`")
    return [("all" if len(n) == total else _list(n), *cells) for cells, n in names.items()]


def _options(rows: Iterable[Strategy | Learner]) -> str:
    rows = list(rows)
    entries = []
    for row in rows:
        defaults = row.options().model_dump(mode="json")
        for name, field in row.options.model_fields.items():
            empty = defaults[name] in (None, [], {})
            default = "" if empty else f"`{orjson.dumps(defaults[name]).decode()}`"
            meaning = field.description or ""
            if get_origin(field.annotation) is Literal:
                meaning += f" One of: {_list(f'`{v}`' for v in get_args(field.annotation))}."
            entries.append((row.name, (f"`{name}`", default, meaning)))
    return _markdown(("Of", "Option", "Default", "Meaning"), _grouped(entries, len(rows)))


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", r"\|") or "–" for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def _regenerate(page: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Rewrite the generated tables of PAGE, which is docs/methods.md."""
    page.write_text(with_current_tables(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    typer.run(_regenerate)

"""`tamis strategies` and `tamis learners`."""

from collections.abc import Iterable
from typing import Annotated, Any

import orjson
import typer
from rich.console import Console
from rich.table import Table

from tamis.learning.learners.table import LEARNERS, Learner
from tamis.learning.strategies.table import STRATEGIES, Strategy

Json = Annotated[bool, typer.Option("--json", help="Print JSON, with every option.")]


def strategies(json: Json = False) -> None:
    """List the rules that pick the next items."""
    _show(STRATEGIES.values(), json)


def learners(json: Json = False) -> None:
    """List the ways to train a model."""
    _show(LEARNERS.values(), json)


def _show(rows: Iterable[Strategy | Learner], json: bool) -> None:
    if json:
        typer.echo(orjson.dumps([_described(row) for row in rows], option=orjson.OPT_INDENT_2))
        return
    table = Table(box=None, padding=(0, 2, 1, 0))
    table.add_column("Name and kinds", no_wrap=True)
    table.add_column("What it does")
    for row in rows:
        table.add_row(
            f"[bold]{row.name}[/]\n[dim]{', '.join(row.kinds)}[/]",
            f"{row.summary}\n[dim]Cost: {row.cost[:1].lower()}{row.cost[1:]}[/]",
        )
    Console(highlight=False).print(table)


def _described(row: Strategy | Learner) -> dict[str, Any]:
    particular = (
        {"needs": sorted(row.needs), "aliases": row.aliases, "cap": row.cap or None}
        if isinstance(row, Strategy)
        else {"gives": sorted(row.gives), "deep": row.deep}
    )
    return {
        "name": row.name,
        "kinds": row.kinds,
        **particular,
        "summary": row.summary,
        "cost": row.cost,
        "source": row.source,
        "departures": row.departures,
        "options": row.options.model_json_schema(),
    }

"""`tamis simulate`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer

from tamis.config import config
from tamis.errors import TamisError
from tamis.learning.task import Progress

_FILE, _ROUNDS, _RECIPES = "The file", "Rounds", "Recipes"


def _option(text: str, panel: str | None = None, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, show_default=False, **settings)


Number = int | None
Name = str | None
Names = list[str] | None


def simulate(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Labelled texts.")],
    preset: Annotated[
        Name, _option("moderation, classification, citation, essay or entities.")
    ] = None,
    strategy: Annotated[Names, _option("Repeat it to compare several. Random always runs.")] = None,
    learner: Annotated[Names, _option("Repeat it to compare several.")] = None,
    encoder: Annotated[Name, _option("A Hugging Face name, a folder, or “none”.")] = None,
    budgets: Annotated[Name, _option("Where to read the figures, such as 32,64,128.")] = None,
    seeds: Annotated[Number, _option("Runs of each pair. A verdict needs 5, the default.")] = None,
    out: Annotated[Path, _option("The results folder; finished runs in it are kept.")] = Path(
        "simulation"
    ),
    learner_option: Annotated[Names, _option("NAME=VALUE, for learners that have it.")] = None,
    strategy_option: Annotated[Names, _option("NAME=VALUE, for strategies that have it.")] = None,
    language: Annotated[str, _option("The texts’ language code; en by default.", _FILE)] = "en",
    scale: Annotated[Name, _option("The lowest and highest score, such as 0,4.", _FILE)] = None,
    context: Annotated[bool, _option("Read the adjacent sentences and section.", _FILE)] = True,
    pool_size: Annotated[Number, _option("Use only this many random pool rows.", _FILE)] = None,
    test_size: Annotated[Number, _option("Use only this many random test rows.", _FILE)] = None,
    features: Annotated[Path | None, _option("A cache of this file’s features.", _FILE)] = None,
    unit: Annotated[
        str, _option("What budgets count: items (default) or words.", _ROUNDS)
    ] = "items",
    batch: Annotated[Number, _option("Items or words labelled between rounds.", _ROUNDS)] = None,
    rounds: Annotated[Number, _option("With no budgets: run this many rounds.", _ROUNDS)] = None,
    initial: Annotated[Number, _option("Items labelled before the first round.", _ROUNDS)] = None,
    validation: Annotated[Number, _option("Extra labels for early stopping.", _ROUNDS)] = None,
    audit_share: Annotated[
        float, _option("The share of the budget spent on audit labels.", _ROUNDS)
    ] = 0,
    recipe: Annotated[Name, _option("alpet, kohl, pelicon or barber.", _RECIPES)] = None,
    groups: Annotated[Number, _option("alpet: disjoint groups of subsets.", _RECIPES)] = None,
    selector: Annotated[Name, _option("alpet: the learner that picks.", _RECIPES)] = None,
    trials: Annotated[Number, _option("barber: tuning trials; 0 for none.", _RECIPES)] = None,
    configurations: Annotated[Number, _option("barber: best trials to run.", _RECIPES)] = None,
    llm: Annotated[Name, _option("The model that rates difficulty.", _RECIPES)] = None,
    llm_url: Annotated[Name, _option("Its OpenAI-compatible API, if not local.", _RECIPES)] = None,
    llm_key: Annotated[str, _option("That API’s key.", _RECIPES, envvar="TAMIS_LLM_KEY")] = "",
    instructions: Annotated[str, _option("The task and rubric, for the LLM.", _RECIPES)] = "",
) -> None:
    """Replay a labelled file to see whether a strategy beats random selection."""
    given = dict(locals())

    from tamis.learning.options import look_up
    from tamis.simulation.plan import Plan
    from tamis.simulation.recipes import RECIPES
    from tamis.simulation.report import REPORT, write_report
    from tamis.simulation.workspace import prepare, run_one
    from tamis_workers.encoders import encoder_named
    from tamis_workers.simulation import networks_for

    if not (preset or recipe):
        raise TamisError("Say what the file holds with --preset, or choose a --recipe.")
    plan = Plan.checked(
        {name: value for name, value in given.items() if name in Plan.model_fields}
        | {
            "preset": preset or look_up(RECIPES, recipe or "", "recipe").presets[0],
            "encoder": encoder or config().encoder,
            "learners": learner or (),
            "strategies": strategy or (),
            "learner_options": _pairs(learner_option),
            "strategy_options": _pairs(strategy_option),
            "budgets": budgets.split(",") if budgets else (),
            "scale": scale.split(",") if scale else None,
        }
    )
    with _progress_bar("Preparing") as progress:
        simulation = prepare(
            plan, file, out, load_encoder=encoder_named, features=features, progress=progress
        )
    networks = networks_for(simulation, llm_url, llm_key)
    runs, pending = simulation.manifest.runs, simulation.pending()
    if done := len(runs) - len(pending):
        typer.echo(f"{done} of {len(runs)} runs have finished before.", err=True)
    for number, run in enumerate(pending, done + 1):
        with _progress_bar(f"Run {number} of {len(runs)}: {run.arm.name}") as progress:
            run_one(simulation, run.key, networks=networks, progress=progress)
    summary = write_report(simulation)
    for note in summary.notes:
        typer.echo(note, err=True)
    for verdict in summary.verdicts:
        typer.echo(f"{verdict.subject[0].upper()}{verdict.subject[1:]}: {verdict.sentence}")
    typer.echo(f"Report: {out / REPORT}")


def _pairs(settings: Names) -> dict[str, Any]:
    pairs = {}
    for setting in settings or ():
        name, equals, text = setting.partition("=")
        if not equals:
            raise TamisError(f"Write the option “{setting}” as NAME=VALUE.")
        value = text
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(text)
        pairs[name.replace("-", "_")] = value
    return pairs


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress]:
    """Away from a terminal it prints only the label."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    typer.echo(label, err=True)
    columns = progress.BarColumn(), progress.TextColumn("{task.description}", markup=False)
    hidden = not console.is_terminal
    with progress.Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)

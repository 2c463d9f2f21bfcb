"""Quality per label: each preset's defaults beside random, with floors and goals.

    python benchmarks/quality.py DATA [--features CACHE] [--only citation] [--out FOLDER]

Finished runs are kept in the output folder, so delete it after changing a learner or a strategy.
The exit status is 1 if a floor is missed or a default is measurably worse than random.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tamis.kinds.presets import PRESETS
from tamis.learning.task import Array
from tamis.simulation.curve import curves_of
from tamis.simulation.plan import Plan
from tamis.simulation.verdict import LEVEL, paired
from tamis.simulation.workspace import prepare, run_one
from tamis_workers.encoders import encoder_named
from tamis_workers.simulation import networks_for

AUDIT_SHARE = 1 / 6


class Job(NamedTuple):
    preset: str
    budgets: tuple[int, ...]
    batch: int
    unit: str = "items"
    context: bool = True


class Row(NamedTuple):
    title: str
    job: Job
    files: tuple[str, ...]
    floors: tuple[float | None, ...]
    goals: tuple[float, ...]
    figure: str = "metric"


_MODERATION = Job("moderation", (500,), 50)
_CLASSES = Job("classification", (1000,), 50)
_CITATION = Job("citation", (100, 600), 50)
_TEXT_ONLY = _CITATION._replace(context=False)
_SCORING = Job("essay", (64, 256), 16)
_ENTITIES = Job("entities", (2000, 8000), 500, "words")
_PT, _EN = ("comments-pt.csv",), ("comments-en.csv",)
_CA = ("citations-ca.csv",)
_ESSAYS = ("essays-1.csv", "essays-3.csv", "essays-5.csv", "answers-1.csv")

ROWS = (
    Row("Moderation: wrong labels found", _MODERATION, _PT, (350,), (400,), "found"),
    Row("Moderation: wrong labels found", _MODERATION, _EN, (335,), (385,), "found"),
    Row("Moderation: macro-F1", _MODERATION, _PT, (0.765,), (0.79,)),
    Row("Moderation: macro-F1", _MODERATION, _EN, (0.72,), (0.745,)),
    Row("Classification: macro-F1", _CLASSES, _PT, (0.72,), (0.76,)),
    Row("Classification: macro-F1", _CLASSES, _EN, (0.685,), (0.735,)),
    Row("Citation, with context: macro-F1", _CITATION, _CA, (0.58, 0.63), (0.64, 0.67)),
    Row(
        "Citation, with context: macro-F1",
        _CITATION,
        ("citations-en.csv",),
        (0.6, 0.62),
        (0.64, 0.67),
    ),
    Row("Citation, text only: macro-F1", _TEXT_ONLY, _CA, (None, 0.565), (0.59, 0.62)),
    Row("Scoring: QWK, mean of the files", _SCORING, _ESSAYS, (0.665, 0.72), (0.72, 0.76)),
    Row("Entities: entity F1", _ENTITIES, ("entities-wnut17.jsonl",), (0.35, 0.415), (0.43, 0.5)),
    Row("Entities: entity F1", _ENTITIES, ("entities-scierc.jsonl",), (0.27, 0.32), (0.36, 0.45)),
)

_LANGUAGES = {"comments-pt": "pt", "citations-ca": "ca"}


def figures(
    settings: argparse.Namespace, row: Row, name: str, audit_share: float
) -> dict[str, Array]:
    """(seeds, budgets) for each strategy. With an audit, random is not run."""
    file = settings.data / name
    plan = Plan(
        **row.job._asdict(),
        language=_LANGUAGES.get(file.stem, "en"),
        seeds=settings.seeds,
        audit_share=audit_share,
    )
    folder = settings.out / f"{file.stem}-{row.job.preset}"
    features = (settings.features or settings.out / "features") / file.stem
    simulation = prepare(plan, file, folder, load_encoder=encoder_named, features=features)
    if simulation.manifest.encoder is None:
        sys.exit(" ".join(simulation.manifest.notes))
    for run in simulation.pending():
        if not audit_share or run.arm.strategy != "random":
            print(f"{file.stem}: {run.arm.name}, seed {run.seed}", file=sys.stderr, flush=True)
            run_one(simulation, run.key, networks=networks_for(simulation))
    return {curve.arm.strategy: curve.values(row.figure) for curve in curves_of(simulation)}


def lines(settings: argparse.Namespace, row: Row) -> tuple[list[str], bool]:
    """A line of the table for each budget, and whether all is well."""
    strategy = PRESETS[row.job.preset].strategy
    plain = [figures(settings, row, name, 0) for name in row.files]
    default, random = (np.mean([file[name] for file in plain], 0) for name in (strategy, "random"))
    # A project drawn wholly at random keeps no audit, so it gives up no labels.
    audited = default
    if strategy != "random":
        audited = np.mean([figures(settings, row, f, AUDIT_SHARE)[strategy] for f in row.files], 0)
    form, table, well = ".0f" if row.figure == "found" else ".3f", [], True
    for step, budget in enumerate(row.job.budgets):
        mean, floor, goal = default[:, step].mean(), row.floors[step], row.goals[step]
        gain = paired(default[:, step] - random[:, step])
        faults = ["**floor missed**"] * (floor is not None and bool(mean < floor))
        if gain.mean < 0 and gain.p is not None and gain.p < LEVEL:
            faults.append("**worse than random**")
        well &= not faults
        cells = (
            row.title,
            ", ".join(Path(name).stem for name in row.files),
            f"{budget:,}" + " words" * (row.job.unit == "words"),
            f"{mean:{form}} ± {default[:, step].std(ddof=len(default) > 1):{form}}",
            f"{random[:, step].mean():{form}}",
            f"{audited[:, step].mean():{form}}",
            "–" if floor is None else f"{floor:{form}}",
            f"{goal:{form}}",
            ", ".join(faults) or ("goal met" if mean >= goal else "floor met" if floor else "–"),
        )
        table.append(f"| {' | '.join(cells)} |")
    return table, well


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--features", type=Path, help="holds a folder for each file")
    parser.add_argument("--only", nargs="*", default=[], help="words of a row's title and files")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("build/quality"))
    settings = parser.parse_args()
    chosen = [
        row
        for row in ROWS
        if all(word.lower() in " ".join((row.title, *row.files)).lower() for word in settings.only)
    ]
    if not chosen:
        parser.error("no row has all the words of --only")
    print("| Job | File | Budget | Default ± deviation | Random | With audit | Floor | Goal | |")
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    all_well = True
    for row in chosen:
        table, well = lines(settings, row)
        print(*table, sep="\n", flush=True)
        all_well &= well
    sys.exit(not all_well)


if __name__ == "__main__":
    main()

"""A simulation's folder. Once it is prepared, any process can do any run, in any order."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import orjson
from pydantic import BaseModel

from tamis.errors import NotFound, TamisError
from tamis.learning.features.encoder import NO_ENCODER, Encoder
from tamis.learning.features.store import FeatureStore
from tamis.learning.task import Progress, Task, ignore_progress
from tamis.simulation import recipes
from tamis.simulation.campaign import Networks, Setting
from tamis.simulation.corpus import Corpus, encode, open_corpus
from tamis.simulation.dataset import Dataset, read_dataset
from tamis.simulation.files import digest, write_whole
from tamis.simulation.plan import Plan, Run
from tamis.simulation.results import Result

LoadEncoder = Callable[[str, Task], Encoder | None]

_NOT_IN_A_KEY = {"learners", "strategies", "seeds", "learner_options", "strategy_options"}


class Manifest(BaseModel):
    version: Literal[1] = 1
    name: str
    plan: Plan
    task: Task
    pool_size: int
    test_size: int
    encoder: str | None
    revision: str | None
    features: Path
    """Relative to the simulation's folder, unless it is a cache from outside."""
    key: str
    runs: list[Run]
    notes: list[str]


class Simulation:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.manifest = Manifest.model_validate_json((folder / "simulation.json").read_bytes())
        except FileNotFoundError:
            raise NotFound(f"No simulation has been prepared in {folder}.") from None

    @cached_property
    def corpus(self) -> Corpus:
        manifest = self.manifest
        dataset = Dataset.model_validate_json((self.folder / "dataset.json").read_bytes())
        root = self.folder / manifest.features
        return open_corpus(dataset, root, manifest.revision, context=manifest.plan.context)

    def path(self, run: Run) -> Path:
        return self.folder / "runs" / f"{run.key}.json"

    def pending(self) -> list[Run]:
        return [run for run in self.manifest.runs if not self.path(run).exists()]

    def result(self, run: Run) -> Result | None:
        path = self.path(run)
        return Result.model_validate_json(path.read_bytes()) if path.exists() else None


def prepare(
    plan: Plan,
    file: Path,
    folder: Path,
    *,
    name: str | None = None,
    load_encoder: LoadEncoder | None = None,
    features: Path | None = None,
    progress: Progress = ignore_progress,
) -> Simulation:
    """Checks the plan and the file, encodes it and lists the runs. Doing it again is cheap.

    `name` is the file's name as the user gave it.
    """
    recipes.check(plan)
    arms, notes = recipes.arms_of(plan)
    preset, name = recipes.preset_of(plan), name or file.name
    progress(0, "Reading")
    dataset = read_dataset(file, name, plan, preset)
    plan = recipes.complete(plan, [item.words for item in dataset.pool])
    encoder_name = plan.encoder or preset.encoder_for(plan.language)
    encoder = None
    if load_encoder and encoder_name != NO_ENCODER:
        progress(0, "Loading the encoder")
        try:
            encoder = load_encoder(encoder_name, dataset.task)
        except TamisError as error:
            if plan.encoder:
                raise
            notes.append(f"The learners read n-grams alone. {error}")
    revision = encoder.revision if encoder else None
    stored = dataset.model_dump_json().encode()
    content = digest(stored.decode())
    root = features.resolve() if features else Path("features", content)
    encode(dataset, FeatureStore(folder / root, dataset.task, revision), encoder, progress)

    key = digest([content, revision, plan.model_dump(exclude=_NOT_IN_A_KEY)])
    runs = []
    for seed in range(plan.seeds or 1):
        for arm in arms:
            # With a selector, the plan's options reach a second learner.
            own = digest([key, arm.model_dump(), plan.selector and plan.learner_options])
            words = re.sub(r"\W+", "-", arm.name)
            runs.append(Run(key=f"{words}{seed}-{own}", arm=arm, seed=seed))
    manifest = Manifest(
        name=name,
        plan=plan,
        task=dataset.task,
        pool_size=len(dataset.pool),
        test_size=len(dataset.test),
        encoder=encoder_name if encoder else None,
        revision=revision,
        features=root,
        key=key,
        runs=runs,
        notes=dataset.notes + notes,
    )
    write_whole(folder / "dataset.json", stored)
    write_whole(folder / "simulation.json", manifest.model_dump_json(indent=1).encode())
    return Simulation(folder)


def run_one(
    simulation: Simulation,
    key: str,
    *,
    networks: Networks | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Writes the run's result, unless it is there. `progress` may raise to cancel."""
    manifest = simulation.manifest
    run = next((run for run in manifest.runs if run.key == key), None)
    if run is None:
        raise NotFound(f"The simulation in {simulation.folder} has no run “{key}”.")
    if simulation.path(run).exists():
        return

    def shared(name: Any, compute: Callable[[], Any]) -> Any:
        path = simulation.folder / "shared" / f"{digest([manifest.key, run.seed, name])}.json"
        if not path.exists():
            write_whole(path, orjson.dumps(compute()))
        return orjson.loads(path.read_bytes())

    plan = manifest.plan
    setting = Setting(
        simulation.corpus, plan, run.arm, run.seed, networks or Networks(), progress, shared
    )
    result = resolve_name(f"{__package__}.{recipes.recipe_of(plan).protocol}")(setting)
    write_whole(simulation.path(run), result.model_dump_json().encode())

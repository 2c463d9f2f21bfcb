"""How often the 95% interval covers the true pool-wide figure, under an active strategy.

    python benchmarks/coverage.py DATA [--features CACHE] [--only comments-en] [--seeds 5]

Each seed sets a new random audit reserve aside and runs one campaign on the rest. Many audits
are then drawn from that reserve. The true figure is the model's on every item of the file.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from tamis.learning.evaluation import stopping
from tamis.learning.evaluation.assessment import assess
from tamis.learning.evaluation.cross_validation import cross_validate
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.metrics import metric
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Prediction, Training
from tamis.learning.task import Array, Evidence, Labels
from tamis.simulation.campaign import Campaign, Setting
from tamis.simulation.corpus import Corpus, open_corpus
from tamis.simulation.dataset import Dataset
from tamis.simulation.plan import Plan
from tamis.simulation.recipes import arm_for, preset_of
from tamis.simulation.workspace import Simulation, prepare
from tamis_workers.simulation import load_encoder

AUDIT_SIZES = (30, 100, 300)
AT_THE_STOP, CROSS_VALIDATED = "stop advised", "cross-validated, 64"


class Scenario(NamedTuple):
    file: str
    preset: str
    strategy: str
    budget: int
    language: str = "en"
    rare: str | None = None
    """A label to thin out until it has 5% of the items."""


SCENARIOS = (
    Scenario("comments-en.csv", "classification", "breaking-ties", 1500),
    Scenario("comments-pt.csv", "classification", "breaking-ties", 1500, "pt", "toxic"),
    Scenario("essays-5.csv", "essay", "gaussian-entropy", 500),
    Scenario("answers-1.csv", "essay", "gaussian-entropy", 500),
    Scenario("entities-wnut17.jsonl", "entities", "uncertainty-per-word", 800),
    Scenario("entities-scierc.jsonl", "entities", "uncertainty-per-word", 500),
)

Trials = dict[int | str, list[tuple[float, Estimate]]]
"""The true figure and its estimate, by audit size or occasion."""


class Stage(NamedTuple):
    labels: int
    reserve: Prediction
    values: Array
    """For every item."""
    true_figure: float


def resplit(simulation: Simulation, seed: int, rare: str | None = None) -> Corpus:
    """The test rows of this corpus are the audit reserve."""
    manifest, rng = simulation.manifest, np.random.default_rng(seed)
    dataset = Dataset.model_validate_json((simulation.folder / "dataset.json").read_bytes())
    items = dataset.pool + dataset.test
    if rare:
        common = [item for item in items if item.label != rare]
        items = common + [item for item in items if item.label == rare][: len(common) // 19]
    items = [items[position] for position in rng.permutation(len(items))]
    size = min(len(items) * 2 // 5, 3000)
    dataset.test, dataset.pool = sorted(items[:size]), sorted(items[size:])
    return open_corpus(
        dataset, simulation.folder / manifest.features, manifest.revision, context=True
    )


def stages(corpus: Corpus, plan: Plan, seed: int) -> Iterator[Stage]:
    arm = arm_for(plan, preset_of(plan).learner, plan.strategies[0])
    campaign = Campaign(Setting(corpus, plan, arm, seed))
    truth = np.concatenate([corpus.truth, corpus.test_truth])
    for labels, model in campaign.reach(plan.budgets, max(plan.budgets)):
        if model:
            pool, reserve = (
                model.predict(p, np.arange(len(p))) for p in (corpus.pool, corpus.test)
            )
            values = np.concatenate([pool.values, reserve.values])
            yield Stage(labels, reserve, values, metric(corpus.task, truth, values))


def add_trials(trials: Trials, corpus: Corpus, steps: list[Stage], audits: int, seed: int) -> None:
    task, rng = corpus.task, np.random.default_rng(seed)

    def estimate(stage: Stage, rows: Array) -> Estimate | None:
        sample = stage.reserve.take(rows)
        return assess(task, corpus.test_truth[rows], sample, rng, pool_values=stage.values).estimate

    alike = [None] + [
        stopping.stability(task, before.reserve.values, after.reserve.values)
        for before, after in pairwise(steps)
    ]
    for audit in range(audits):
        order = rng.permutation(len(corpus.test))
        for size in AUDIT_SIZES:
            stage = steps[rng.integers(len(steps))]
            if figure := estimate(stage, order[:size]):
                trials[size].append((stage.true_figure, figure))
        # Every other admin sets a target near the end of the curve, where luck matters most.
        target = steps[-1].true_figure + rng.uniform(-0.1, 0.03) if audit % 2 else None
        history = []
        for stage, stable in zip(steps, alike, strict=True):
            figure = estimate(stage, order[: stage.labels // 5])
            history.append(stopping.Checkpoint(stage.labels, figure, stable))
            if stopping.advise(task, history, target=target).stop:
                if figure:
                    trials[AT_THE_STOP].append((stage.true_figure, figure))
                break


def add_cross_validation(trials: Trials, corpus: Corpus, plan: Plan, count: int, seed: int) -> None:
    """The true figure here is that of the model trained on all 64, on the reserve."""
    learner, rng = LEARNERS[preset_of(plan).learner], np.random.default_rng(seed)
    options = learner.options.checked(learner.name, {})
    for _ in range(count):
        rows = rng.choice(len(corpus.pool), 64, replace=False)
        evidence = Evidence(Labels(rows, corpus.truth[rows]))
        training = Training(corpus.task, corpus.pool, evidence, rng, options)
        figure, model = cross_validate(learner, training).estimate, learner.fit(training)
        if figure and model:
            values = model.predict(corpus.test, np.arange(len(corpus.test))).values
            trials[CROSS_VALIDATED].append((metric(corpus.task, corpus.test_truth, values), figure))


def coverage(trials: list[tuple[float, Estimate]]) -> tuple[float, float]:
    """The share covered, and the mean width."""
    covered = [figure.low <= truth <= figure.high for truth, figure in trials]
    return float(np.mean(covered)), float(np.mean([f.high - f.low for _, f in trials]))


def checkpoints(budget: int) -> tuple[int, ...]:
    sizes = [budget]
    while sizes[-1] > 80:
        sizes.append(min(sizes[-1] - 20, int(sizes[-1] / 1.2)))
    return tuple(reversed(sizes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--features", type=Path, help="holds a folder for each file")
    parser.add_argument("--encoder")
    parser.add_argument("--only", default="", help="part of a file's name")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--audits", type=int, default=80, help="for each seed")
    parser.add_argument("--cross-validations", type=int, default=12, help="for each seed")
    settings = parser.parse_args()
    columns = (*AUDIT_SIZES, AT_THE_STOP, CROSS_VALIDATED)
    print("Coverage, mean width and (trials)\n")
    print("| File |", " | ".join(map(str, columns)), "|\n" + "|---" * (len(columns) + 1) + "|")
    for scenario in (s for s in SCENARIOS if settings.only in s.file):
        file = settings.data / scenario.file
        plan = Plan(
            preset=scenario.preset,
            language=scenario.language,
            encoder=settings.encoder,
            strategies=(scenario.strategy,),
            budgets=checkpoints(scenario.budget),
        )
        trials: Trials = defaultdict(list)
        with TemporaryDirectory() as folder:
            cache = settings.features and settings.features / file.stem
            simulation = prepare(
                plan, file, Path(folder), load_encoder=load_encoder, features=cache
            )
            for seed in range(settings.seeds):
                corpus = resplit(simulation, seed, scenario.rare)
                add_trials(trials, corpus, list(stages(corpus, plan, seed)), settings.audits, seed)
                add_cross_validation(trials, corpus, plan, settings.cross_validations, seed)
        cells = [
            "{:.0%}, {:.2f} ({})".format(*coverage(own), len(own)) if (own := trials[c]) else "–"
            for c in columns
        ]
        print(f"| {file.stem} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

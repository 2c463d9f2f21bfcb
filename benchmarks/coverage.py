"""How often the 95% interval covers the true pool-wide figure, under an active strategy.

    python benchmarks/coverage.py DATA [--features CACHE] [--only comments-en] [--seeds 5]

Each seed sets a new random audit reserve aside and runs one campaign on the rest. Many audits
are then drawn from that reserve, with replacement. The true figure is the model's on the whole
reserve: a large random part of the pool that it never trained on. The figure on every item of
the file, which memorised training labels inflate, is compared too.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from tamis.learning.evaluation import stopping
from tamis.learning.evaluation.assessment import Assessment, assess
from tamis.learning.evaluation.cross_validation import cross_validate
from tamis.learning.evaluation.interval import Estimate
from tamis.learning.evaluation.metrics import metric
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Model, Prediction, Training
from tamis.learning.task import Array, Evidence, Labels
from tamis.simulation.campaign import Campaign, Setting
from tamis.simulation.corpus import Corpus, open_corpus
from tamis.simulation.dataset import Dataset
from tamis.simulation.plan import Plan
from tamis.simulation.recipes import arm_for, preset_of
from tamis.simulation.workspace import Simulation, prepare
from tamis_workers.encoders import encoder_named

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


class Stage(NamedTuple):
    labels: int
    reserve: Prediction
    values: Array
    """For every item."""
    true_figure: float
    with_trained: float


class Trial(NamedTuple):
    estimate: Estimate
    observed: float
    true_figure: float
    with_trained: float


Trials = dict[int | str, list[Trial]]
"""By audit size or occasion."""


class Coverage(NamedTuple):
    share: float
    width: float
    needed: float
    """3.92 times the sample metric's root mean square error: what an interval round it needs."""
    with_trained: float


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


def stage_of(corpus: Corpus, labels: int, model: Model) -> Stage:
    pool, reserve = (model.predict(p, np.arange(len(p))) for p in (corpus.pool, corpus.test))
    values = np.concatenate([pool.values, reserve.values])
    everything = metric(corpus.task, np.concatenate([corpus.truth, corpus.test_truth]), values)
    unseen = metric(corpus.task, corpus.test_truth, reserve.values)
    return Stage(labels, reserve, values, unseen, everything)


def stages(corpus: Corpus, plan: Plan, seed: int) -> list[Stage]:
    arm = arm_for(plan, preset_of(plan).learner, plan.strategies[0])
    reached = Campaign(Setting(corpus, plan, arm, seed)).reach(plan.budgets, max(plan.budgets))
    return [stage_of(corpus, labels, model) for labels, model in reached if model]


def _record(trials: list[Trial], result: Assessment, stage: Stage) -> None:
    if result.estimate and result.observed is not None:
        trials.append(Trial(result.estimate, result.observed, *stage[-2:]))


def add_trials(trials: Trials, corpus: Corpus, steps: list[Stage], audits: int, seed: int) -> None:
    task, rng = corpus.task, np.random.default_rng(seed)

    def audited(stage: Stage, rows: Array) -> Assessment:
        sample = stage.reserve.take(rows)
        return assess(task, corpus.test_truth[rows], sample, rng, pool_values=stage.values)

    alike = [None] + [
        stopping.stability(task, before.reserve.values, after.reserve.values)
        for before, after in pairwise(steps)
    ]
    for audit in range(audits):
        order = rng.integers(len(corpus.test), size=max(*AUDIT_SIZES, steps[-1].labels))
        for size in AUDIT_SIZES:
            stage = steps[rng.integers(len(steps))]
            _record(trials[size], audited(stage, order[:size]), stage)
        # Every other admin sets a target near the end of the curve, where luck matters most.
        target = steps[-1].true_figure + rng.uniform(-0.1, 0.03) if audit % 2 else None
        history = []
        for stage, stable in zip(steps, alike, strict=True):
            result = audited(stage, order[: stage.labels // 5])
            history.append(stopping.Checkpoint(stage.labels, result.estimate, stable))
            if stopping.advise(task, history, target=target).stop:
                _record(trials[AT_THE_STOP], result, stage)
                break


def add_cross_validation(trials: Trials, corpus: Corpus, plan: Plan, count: int, seed: int) -> None:
    """The true figure here is that of the model trained on all 64."""
    learner, rng = LEARNERS[preset_of(plan).learner], np.random.default_rng(seed)
    options = learner.options.checked(learner.name, {})
    for _ in range(count):
        rows = rng.choice(len(corpus.pool), 64, replace=False)
        evidence = Evidence(Labels(rows, corpus.truth[rows]))
        training = Training(corpus.task, corpus.pool, evidence, rng, options)
        if model := learner.fit(training):
            stage = stage_of(corpus, len(rows), model)
            _record(trials[CROSS_VALIDATED], cross_validate(learner, training), stage)


def coverage(trials: list[Trial]) -> Coverage:
    low, high = np.transpose([(trial.estimate.low, trial.estimate.high) for trial in trials])
    observed, truth, with_trained = np.transpose([trial[1:] for trial in trials])
    return Coverage(
        float(np.mean((low <= truth) & (truth <= high))),
        float(np.mean(high - low)),
        float(3.92 * np.sqrt(np.mean((observed - truth) ** 2))),
        float(np.mean((low <= with_trained) & (with_trained <= high))),
    )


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
    print(
        "| File | Audit | Trials | Covered | Width | Width needed | Covered, with trained items |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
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
                plan, file, Path(folder), load_encoder=encoder_named, features=cache
            )
            for seed in range(settings.seeds):
                corpus = resplit(simulation, seed, scenario.rare)
                add_trials(trials, corpus, stages(corpus, plan, seed), settings.audits, seed)
                add_cross_validation(trials, corpus, plan, settings.cross_validations, seed)
        for occasion in (*AUDIT_SIZES, AT_THE_STOP, CROSS_VALIDATED):
            if own := trials[occasion]:
                figures = "{:.0%} | {:.2f} | {:.2f} | {:.0%}".format(*coverage(own))
                print(f"| {file.stem} | {occasion} | {len(own)} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

"""Tunes a deep learner with Optuna, over the space of Barber et al. (2025)."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import optuna

from tamis.errors import TamisError
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Progress, Task, ignore_progress
from tamis_workers.neural.fitting import FEWEST_VALIDATION_LABELS, Watch, within

TUNABLE = ("fine-tune", "ccw")


class Configuration(NamedTuple):
    options: dict[str, Any]
    """The learner's options, complete."""
    quality: float
    """The kind's metric on the validation labels."""
    pruned: bool = False
    """Abandoned early, because it lagged behind the median of the trials before it."""


def tune(
    task: Task,
    pool: Pool,
    evidence: Evidence,
    validation: Labels,
    options: Mapping[str, Any],
    trials: int = 40,
    progress: Progress = ignore_progress,
    *,
    learner: str = "fine-tune",
    seed: int = 0,
) -> list[Configuration]:
    """Best first. The first trial runs `options` as they are, so tuning never loses to them."""
    if learner not in TUNABLE:
        raise TamisError(f"“{learner}” cannot be tuned. Choose {' or '.join(TUNABLE)}.")
    if len(validation) < FEWEST_VALIDATION_LABELS:
        raise TamisError(
            f"Tuning needs at least {FEWEST_VALIDATION_LABELS} validation labels, and there are "
            f"{len(validation)}. Label more validation items."
        )
    untuned = LEARNERS[learner].options.checked(learner, options)

    def quality_of(settings: dict[str, Any], number: int, watch: Watch | None = None) -> float:
        prefix = f"Trial {number + 1} of {trials}: "
        stage = within(progress, number / trials, (number + 1) / trials, prefix)
        # One seed for all trials, so that they differ only in their settings.
        rng = np.random.default_rng(seed)
        training = Training(
            task, pool, evidence, rng, settings, validation=validation, progress=stage
        )
        if not (model := import_module(LEARNERS[learner].module).fit(training, watch)):
            raise TamisError("There is too little to learn from yet. Label more items, then tune.")
        return model.members[0].quality

    def run(trial: optuna.Trial) -> Configuration:
        settings = untuned | {
            "learning_rate": trial.suggest_float("learning_rate", 1e-5, 2e-5, log=True),
            "weight_decay": trial.suggest_float("weight_decay", 0.001, 0.1, log=True),
            "batch_size": trial.suggest_categorical("batch_size", [4, 8]),
        }
        figures = []

        def watch(epoch: int, quality: float) -> None:
            figures.append(quality)
            trial.report(quality, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned

        try:
            quality = quality_of(settings, trial.number + 1, watch)
        except optuna.TrialPruned:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            return Configuration(settings, max(figures), pruned=True)
        study.tell(trial, quality)
        return Configuration(settings, quality)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=4, n_warmup_steps=2),
    )
    results = [Configuration(untuned, quality_of(untuned, 0))]
    results += [run(study.ask()) for _ in range(trials - 1)]
    return sorted(results, key=lambda result: (result.pruned, -result.quality))

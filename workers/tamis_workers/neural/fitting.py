"""What the deep learners do around the loop: gather labels, pick a start, validate, stop."""

from collections.abc import Callable, Mapping
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from tamis.learning.evaluation.metrics import metric
from tamis.learning.learners import trusted
from tamis.learning.model import Training
from tamis.learning.options import Options
from tamis.learning.task import Array, Evidence, Labels, Progress, Task
from tamis_workers.neural.checkpoints import Checkpoints, copy_weights, restore_weights
from tamis_workers.neural.deep_model import DeepModel, truncation_note
from tamis_workers.neural.member import Member
from tamis_workers.neural.objectives import Objective, Scores, objective_for
from tamis_workers.neural.training import Lesson, train

FEWEST_VALIDATION_LABELS = 20
"""With fewer, the best epoch is mostly luck."""

Watch = Callable[[int, float], None]
"""Hears each epoch's number and validation figure. It may raise to abandon the training."""


def with_defaults(training: Training, learner: str, options: type[Options]) -> Training:
    return replace(training, options=options.checked(learner, training.options))


def training_labels(evidence: Evidence) -> Labels:
    """In order of row: nothing is capped here, and the loop shuffles for itself."""
    labels, _ = trusted.training_labels(evidence, np.random.default_rng(0))
    return labels.take(np.argsort(labels.rows))


def can_learn(task: Task, labels: Labels) -> bool:
    if task.kind == "spans":
        return any(map(len, labels.values))
    return len(np.unique(labels.values, axis=0)) > 1


def seed_torch(rng: np.random.Generator) -> None:
    torch.manual_seed(int(rng.integers(2**63)))


def within(progress: Progress, start: float, stop: float, prefix: str = "") -> Progress:
    """The progress of one stage of a longer piece of work."""
    return lambda share, step: progress(start + share * (stop - start), prefix + step)


def continued(
    training: Training, objective: Objective, form: Mapping[str, Any], number: int = 0
) -> Member | None:
    """A copy of the last model's network, if the admin asked for it and it still fits."""
    previous = training.previous
    if training.options["start"] != "previous" or not isinstance(previous, DeepModel):
        return None

    def shape(of: Objective) -> tuple[object, ...]:
        return of.recipe.encoder, of.recipe.max_length, list(of.names), of.task.scale

    alike = [member for member in previous.members if member.form == form]
    if shape(previous.objective) != shape(objective) or number >= len(alike):
        return None
    old = alike[number]
    old.network.park()
    return Member(deepcopy(old.network), old.layout, form, old.weight)


class _Validator:
    """Finds the best epoch, and tells when the recipe's patience has run out."""

    def __init__(self, member: Member, objective: Objective, training: Training) -> None:
        self._member, self._objective = member, objective
        self._truth = training.validation.values
        self._inputs = member.layout.read(training.pool.passages(training.validation.rows))
        self._targets = torch.as_tensor(objective.targets(self._truth, self._inputs.words).values)
        self._best, self._lowest = (-np.inf, -np.inf), np.inf
        self._weights: list[torch.Tensor] = []
        self.best_epoch = self.last_gain = 0

    def judge(self, epoch: int, report: Callable[[float], None]) -> float:
        objective, recipe = self._objective, self._objective.recipe
        logits = self._member.network.infer(self._inputs, report)
        guesses = objective.predict(logits, self._inputs.words).values
        quality = metric(objective.task, self._truth, guesses)
        loss = objective.losses(torch.as_tensor(logits), self._targets).mean().item()
        better = (quality, -loss) > self._best
        if loss < self._lowest or (better and recipe.patience_on == "quality"):
            self.last_gain = epoch
        self._lowest = min(self._lowest, loss)
        if better or not recipe.keep_best:
            self._best, self.best_epoch, self._member.quality = (quality, -loss), epoch, quality
            self._weights = copy_weights(self._member.network) if recipe.keep_best else []
            if isinstance(objective, Scores):
                objective.deviation = np.sqrt(((logits - self._truth) ** 2).mean(0)).clip(min=0.1)
        return quality

    def restore_best(self) -> None:
        if self._weights:
            restore_weights(self._member.network, self._weights)


def teach(
    member: Member,
    lesson: Lesson,
    training: Training,
    progress: Progress,
    *,
    checkpoints: bool,
    watch: Watch | None = None,
) -> tuple[list[Array], list[str]]:
    """Trains the member. Gives each epoch's logits for a classifier's labels, and notes."""
    task, recipe = training.task, lesson.objective.recipe
    if checkpoints and "gradients" in training.needs and task.kind == "class":
        member.checkpoints = Checkpoints()
    validator = None
    if len(training.validation) >= FEWEST_VALIDATION_LABELS:
        # A student is judged on people's labels, not on its teacher's.
        judged = lesson.objective if task.kind == "score" else objective_for(task, recipe)
        validator = _Validator(member, judged, training)
    # Gradients are compared over the whole of training, so it is not stopped early for them.
    patience = None if member.checkpoints else recipe.patience
    planned = recipe.epochs_for(len(lesson.inputs.pieces))
    history = []

    def validating(_: float) -> None:
        progress(len(member.losses) / planned, f"Validating epoch {len(member.losses)}")

    with closing(train(member.network, lesson, training.rng, progress, member.checkpoints)) as run:
        for epoch in run:
            member.losses.append(epoch.loss)
            if task.kind == "class":
                history.append(epoch.logits)
            if validator:
                quality = validator.judge(epoch.number, validating)
                if watch:
                    watch(epoch.number, quality)
                if patience and epoch.number - validator.last_gain >= patience:
                    break
    notes = []
    if validator and validator.best_epoch < planned:
        validator.restore_best()
        notes.append(f"Epoch {validator.best_epoch} of {planned} did best on validation labels.")
    member.network.store_rows()
    return history, notes


def label_chances(history: list[Array], labels: Labels) -> Array:
    """The probability of each row's label in each epoch."""
    return softmax(np.stack(history), axis=-1)[:, np.arange(len(labels)), labels.values]


def training_truncation(cut: int, labels: Labels, member: Member) -> list[str]:
    return [truncation_note(cut, len(labels), "training", member.tokens.window)] if cut else []

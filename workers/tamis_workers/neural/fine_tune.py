"""The learner `fine-tune`: an encoder with a new head for classes, scores or tags."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from tamis.learning.learners.deep_options import FineTuneOptions
from tamis.learning.learners.recipes import Recipe, recipe_for
from tamis.learning.model import Training
from tamis.learning.task import Labels, Task
from tamis_workers.neural import fitting, storage
from tamis_workers.neural.deep_model import DeepModel
from tamis_workers.neural.member import Member, open_member
from tamis_workers.neural.objectives import Objective, Scores, objective_for
from tamis_workers.neural.training import Lesson


def fit(training: Training, watch: fitting.Watch | None = None) -> DeepModel | None:
    training = fitting.with_defaults(training, "fine-tune", FineTuneOptions)
    recipe = recipe_for("fine-tune", training.task, training.options)
    return fit_head(training, recipe, "words" if training.task.kind == "spans" else "text", watch)


def load(folder: Path, task: Task) -> DeepModel:
    return DeepModel(*storage.load(folder, task))


def fit_head(
    training: Training, recipe: Recipe, layout: str, watch: fitting.Watch | None
) -> DeepModel | None:
    task, labels = training.task, fitting.training_labels(training.evidence)
    if not fitting.can_learn(task, labels):
        return None
    training.progress(0.0, f"Loading {recipe.encoder}")
    fitting.seed_torch(training.rng)
    objective = objective_for(task, recipe)
    if isinstance(objective, Scores):
        objective.spread = max(float(labels.values.std(0).mean()), 0.5)
        objective.deviation = np.maximum(labels.values.std(0) / 2, 0.5)
    form = {"layout": layout}
    member = fitting.continued(training, objective, form) or new_member(objective, form, labels)
    inputs = member.layout.read(training.pool.passages(labels.rows))
    if not inputs.pieces:
        return None
    lesson = Lesson(inputs, objective.targets(labels.values, inputs.words), objective)
    history, notes = fitting.teach(
        member, lesson, training, training.progress, checkpoints=True, watch=watch
    )
    return DeepModel(
        [member],
        objective,
        fitting.training_truncation(inputs.truncated, labels, member) + notes,
        (labels.rows, fitting.label_chances(history, labels)) if history else None,
        training.progress,
    )


@torch.no_grad()
def new_member(objective: Objective, form: dict[str, Any], labels: Labels) -> Member:
    """The pretrained encoder, with a head that starts at the mean score or at even odds."""
    scores = isinstance(objective, Scores)
    member = open_member(
        objective.recipe.encoder,
        form,
        objective.recipe.max_length,
        id2label=dict(enumerate(objective.names)),
        label2id={name: index for index, name in enumerate(objective.names)},
        problem_type="regression" if scores else "single_label_classification",
        ignore_mismatched_sizes=True,
    )
    # An encoder that was fine-tuned elsewhere brings a head for other labels.
    head = member.network.head
    head.weight.normal_(std=0.02 * objective.spread)
    if head.bias is not None:
        head.bias.copy_(torch.as_tensor(labels.values.mean(0) if scores else 0.0))
    return member

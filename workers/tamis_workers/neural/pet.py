"""The learner `pet`: pattern-exploiting training (Schick and Schütze, 2021)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from tamis.errors import TamisError
from tamis.learning.evaluation.metrics import METRIC_NAMES
from tamis.learning.learners.deep_options import PetOptions
from tamis.learning.learners.patterns import patterns_for, verbalizers_for
from tamis.learning.learners.recipes import recipe_for
from tamis.learning.model import Training
from tamis.learning.task import Array, Labels, Progress
from tamis_workers.neural import fitting
from tamis_workers.neural.deep_model import DeepModel, reporter
from tamis_workers.neural.fine_tune import load, new_member
from tamis_workers.neural.layouts import Cloze, Piece
from tamis_workers.neural.member import Member, open_member
from tamis_workers.neural.network import MaskedNetwork
from tamis_workers.neural.objectives import Classes, Distillation
from tamis_workers.neural.training import Lesson

__all__ = ["fit", "load", "per_pattern"]

_MASKED_SHARE = 0.15
_UNLABELLED_PER_UPDATE = 4


def fit(training: Training) -> DeepModel | None:
    training = fitting.with_defaults(training, "pet", PetOptions)
    task, options = training.task, training.options
    labels, forms = fitting.training_labels(training.evidence), _forms(training)
    if not fitting.can_learn(task, labels):
        return None
    # The head is pretrained, so it learns at the encoder's rate.
    objective = Classes(task, replace(recipe_for("pet", task, options), head_learning_rate=None))
    distilled = options["result"] == "distilled"
    progress = fitting.within(training.progress, 0, 0.5 if distilled else 1)
    members, chances, cuts = zip(
        *_teachers(training, objective, forms, labels, progress), strict=True
    )
    epochs = min(map(len, chances))
    model = DeepModel(
        list(members),
        objective,
        fitting.training_truncation(max(cuts), labels, members[0]),
        (labels.rows, np.mean([chance[:epochs] for chance in chances], axis=0)),
        training.progress,
    )
    model.training_notes += _pattern_notes(model)
    if options["result"] == "best-pattern":
        pattern, best = max(per_pattern(model).items(), key=lambda row: _merit(row[1].members))
        model.members = best.members
        model.training_notes.append(f"Kept the pattern “{pattern}”.")
    return _student(training, model, labels) if distilled else model


def per_pattern(model: DeepModel) -> dict[str, DeepModel]:
    """The ensemble's models, by pattern."""
    groups: dict[str, list[Member]] = {}
    for member in model.members:
        groups.setdefault(member.form["pattern"], []).append(member)
    return {pattern: replace(model, members=members) for pattern, members in groups.items()}


def _forms(training: Training) -> list[dict[str, Any]]:
    options = training.options
    patterns = patterns_for(training.task, options["patterns"])
    if number := options["only_pattern"]:
        if number > len(patterns):
            raise TamisError(f"There is no pattern {number}. Choose from 1 to {len(patterns)}.")
        patterns = (patterns[number - 1],)
    words = verbalizers_for(training.task, options["verbalizers"])
    return [{"layout": "cloze", "pattern": p, "verbalizers": words} for p in patterns]


def _teachers(
    training: Training,
    objective: Classes,
    forms: list[dict[str, Any]],
    labels: Labels,
    progress: Progress,
) -> Iterator[tuple[Member, Array, int]]:
    """Each trained member, with its training dynamics and its count of truncated items."""
    recipe, options, tokenizer = objective.recipe, training.options, None
    passages = training.pool.passages(labels.rows)
    count = len(forms) * recipe.repeats
    for number, (form, repeat) in enumerate(product(forms, range(recipe.repeats))):
        prefix = f"Model {number + 1} of {count}: " if count > 1 else ""
        stage = fitting.within(progress, number / count, (number + 1) / count, prefix)
        stage(0.0, f"Loading {recipe.encoder}")
        fitting.seed_torch(training.rng)
        previous = fitting.continued(training, objective, form, repeat)
        member = previous or open_member(
            recipe.encoder, form, recipe.max_length, tokenizer=tokenizer
        )
        if tokenizer is None:
            tokenizer = member.tokens.tokenizer
            for other in forms:  # A faulty pattern fails now, not after the others have trained.
                Cloze(member.tokens, other["pattern"], other["verbalizers"])
        inputs = member.layout.read(passages)
        if options["weighting"] == "accuracy" and len(forms) > 1 and not previous:
            trying = reporter(fitting.within(stage, 0, 0), "Trying the pattern")
            guesses = member.network.infer(inputs, trying).argmax(1)
            member.weight = max(float((guesses == labels.values).mean()), 0.01)
        lesson = Lesson(inputs, objective.targets(labels.values, ()), objective)
        if (share := options["language_model_weight"]) and len(training.unlabelled):
            lesson = replace(
                lesson, side_loss=partial(_masked_loss, member, training), side_share=share
            )
        # Only the first network of the result is asked for gradients.
        first = {"ensemble": number == 0, "best-pattern": repeat == 0, "distilled": False}
        history, _ = fitting.teach(
            member, lesson, training, stage, checkpoints=first[options["result"]]
        )
        if count > 1:
            member.network.park()
        yield member, fitting.label_chances(history, labels), inputs.truncated


def _masked_loss(member: Member, training: Training) -> Tensor:
    """The loss of guessing hidden tokens of unlabelled items, set in the member's pattern."""
    network, rng, tokens = member.network, training.rng, member.tokens
    assert isinstance(network, MaskedNetwork)
    rows = rng.choice(training.unlabelled, _UNLABELLED_PER_UPDATE)
    pieces, hidden = [], []
    for piece in member.layout.read(training.pool.passages(rows)).pieces:
        ids = np.array(piece.ids)
        own = np.arange(len(tokens.opening), len(ids) - len(tokens.closing))
        words = np.setdiff1d(own, piece.slots)
        slots = rng.permutation(words)[: max(1, round(_MASKED_SHARE * len(words)))]
        hidden += ids[slots].tolist()
        ids[slots] = tokens.tokenizer.mask_token_id
        pieces.append(Piece(ids.tolist(), slots.tolist()))
    if not hidden:
        return network.tensor(0.0).requires_grad_()
    logs = network.log_probabilities(network.head_input(pieces))
    return functional.nll_loss(logs, network.tensor(hidden))


def _merit(members: Sequence[Member]) -> float:
    """Quality on validation labels, or else accuracy before training."""
    return float(np.mean([m.weight if m.quality is None else m.quality for m in members]))


def _pattern_notes(model: DeepModel) -> list[str]:
    return [
        f"“{pattern}”: {METRIC_NAMES['class']} {_merit(own.members):.3f} on validation labels."
        for pattern, own in per_pattern(model).items()
        if own.members[0].quality is not None
    ]


def _student(training: Training, teacher: DeepModel, labels: Labels) -> DeepModel:
    """An ordinary classifier that learns the ensemble's logits."""
    task, pool = training.task, training.pool
    unlabelled = training.rng.permutation(np.setdiff1d(training.unlabelled, labels.rows))
    unlabelled = unlabelled[~np.isin(unlabelled, training.validation.rows)]
    rows = np.concatenate([labels.rows, unlabelled[: training.options["distil_items"]]])
    asking = reporter(fitting.within(training.progress, 0.5, 0.7), "Asking the ensemble")
    logits, _ = teacher.logits(pool, rows, asking)
    teacher.members.clear()

    recipe = recipe_for("pet", task, training.options)
    objective, form = Distillation(task, recipe), {"layout": "text"}
    member = fitting.continued(training, objective, form) or new_member(objective, form, labels)
    lesson = Lesson(
        member.layout.read(pool.passages(rows)), objective.targets(logits, ()), objective
    )
    stage = fitting.within(training.progress, 0.7, 1, "Distilling: ")
    _, notes = fitting.teach(member, lesson, training, stage, checkpoints=True)
    notes = teacher.training_notes + notes
    return DeepModel([member], Classes(task, recipe), notes, teacher.dynamics, training.progress)

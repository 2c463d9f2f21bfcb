"""A quality figure that costs no labels, for a project drawn wholly at random."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamis.learning.evaluation.assessment import FEWEST_LABELS, Assessment, assess, too_few
from tamis.learning.learners.table import Learner
from tamis.learning.model import Prediction, Training
from tamis.learning.task import Array, Evidence, Labels, Rows, ignore_progress
from tamis.names import name_key


def copy_numbers(texts: Sequence[str]) -> Array:
    """A number for each text, shared by those that differ only in case and spacing."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name_key(t), len(numbers)) for t in texts], np.int64)


def _without(labels: Labels, rows: Rows) -> Labels:
    return labels.take(~np.isin(labels.rows, rows))


def cross_validate(
    learner: Learner,
    training: Training,
    *,
    drawn: Rows | None = None,
    folds: int = 5,
) -> Assessment:
    """Refits the learner, its own tuning included, once for each fold of the answers.

    `drawn` are the answered rows that were drawn at random (all, by default); the others only
    train. Each fold trains on fewer labels than the real model, so the figure leans low.
    """
    task, pool, evidence = training.task, training.pool, training.evidence
    answered = evidence.answered
    judged = np.arange(len(answered))
    if drawn is not None:
        judged = np.flatnonzero(np.isin(answered.rows, drawn))
    if len(judged) < FEWEST_LABELS:
        return too_few(task, len(judged))
    copies = copy_numbers([passage.text for passage in pool.passages(answered.rows)])
    fold_of = training.rng.permutation(copies.max() + 1)[copies] % folds
    order, parts = [], []
    for fold in np.unique(fold_of[judged]):
        training.progress(fold / folds, "Cross-validating")
        held = answered.rows[fold_of == fold]
        seen = (_without(part, held) for part in (answered, evidence.given, evidence.weak))
        # The last round's model has seen the held-out answers, so it is no starting point.
        fitting = replace(
            training,
            evidence=Evidence(*seen),
            needs=frozenset(),
            previous=None,
            progress=ignore_progress,
        )
        model = learner.fit(fitting) if fitting.evidence else None
        if model is None:
            note = "There is no figure yet: the answers are too few or too alike to cross-validate."
            return replace(too_few(task, len(judged)), note=note)
        order.append(judged[fold_of[judged] == fold])
        parts.append(model.predict(pool, answered.rows[order[-1]]))
    index = np.concatenate(order)
    prediction = Prediction(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.confidence for part in parts]),
        np.empty(0),
    )
    result = assess(task, answered.values[index], prediction, training.rng)
    return replace(result, cross_validated=True)

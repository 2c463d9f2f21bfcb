"""Trains a head on overlapping folds, and weighs its blocks by how they did out of fold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from tamis.learning.features.pool import Pool
from tamis.learning.learners.linear.dense import DenseKernel
from tamis.learning.learners.linear.head import Head
from tamis.learning.learners.linear.inputs import Scaling, raw_embedding
from tamis.learning.learners.linear.logistic import logits_of, scores_of, softmax, solve
from tamis.learning.learners.linear.vocabulary import NgramKernel
from tamis.learning.task import Array, Labels
from tamis.learning.threads import blas_on_one_core

_INTERCEPT = 0.5
_BALANCE = 0.5
"""A class weighs its count to the minus this power. The offset undoes the shift that brings."""

# Limits on the work of one fit, which grows with n-gram entries and with rows × classes.
_MOST_ENTRIES = 16_000_000
_MOST_CELLS = 2_000_000
_MOST_WORK_TO_REFIT = 6_000_000


class Variances(NamedTuple):
    """How far each block is expected to move the logits, before any label is seen."""

    ngrams: float
    embedding: float
    surface: float
    context: float


@dataclass(frozen=True)
class Problem:
    pool: Pool
    labels: Labels
    """If there are too many, the last ones of each class are used."""
    classes: int
    variances: Variances
    chosen_by_model: bool = False
    offset: Array | None = None
    """(classes, labels): what is known already. By default, how common each class is."""
    side: Array | None = None
    """(labels, width): further inputs, whose weights have unit prior variance."""


class Fitted(NamedTuple):
    head: Head
    side_weights: Array
    """(classes, width)"""
    used: Array
    """The positions of the labels that were fitted."""
    held_out: Array
    """(classes, used): each one's logits from the fold that did not train on it."""


def crossfit(problem: Problem, rng: np.random.Generator) -> Fitted:
    pool, classes = problem.pool, problem.classes
    used = _affordable(problem)
    rows, labels = problem.labels.rows[used], problem.labels.values[used]
    fold = _stratified_folds(labels, 5 if classes <= 20 else 3, rng)
    inside = (fold != np.arange(fold.max() + 1 if len(used) > 1 else 2)[:, None]).astype(np.float32)

    counts = np.bincount(labels, minlength=classes)
    all_counts = np.bincount(problem.labels.values, minlength=classes)
    # Classes never seen share half a label between them.
    shares = np.where(all_counts, all_counts + 0.5, 0.5 / max(1, (all_counts == 0).sum()))
    base = np.log(shares) * (problem.offset is None)
    offset = (base + np.log((counts + 1) / (all_counts + 1)))[:, None] + (
        np.zeros(len(used)) if problem.offset is None else problem.offset[:, used]
    )
    balance = (counts + 1.0) ** -_BALANCE
    balance = (balance / balance[labels].mean()).astype(np.float32)

    scaling, features = Scaling.of(pool), pool.features
    marks = features.presence(rows)
    work = marks.nnz * (classes - 1)
    ngrams = NgramKernel(marks, labels, inside, classes, pool.idf)
    del marks
    side = np.empty((len(used), 0)) if problem.side is None else problem.side[used]
    blocks = [
        scaling.embedding(raw_embedding(features, rows)),
        scaling.surface(features.surface[rows]),
        scaling.context(features.context[rows]),
        np.hstack([np.full((len(used), 1), _INTERCEPT), side], dtype=np.float32),
    ]
    outputs = (classes - 1) * len(inside)
    kernels: list[NgramKernel | DenseKernel] = [ngrams, *(DenseKernel(b, outputs) for b in blocks)]

    def fit_once(variances: Array) -> tuple[list[Array], Array]:
        """Each block's weights, averaged over folds, and its held-out logits."""

        def apply(alpha: Array) -> tuple[list[Array], list[Array]]:
            flat = alpha.reshape(-1, len(used))
            weights = [k.weights(v * flat) for k, v in zip(kernels, variances, strict=True)]
            scores = (k.scores(w) for k, w in zip(kernels, weights, strict=True))
            return weights, [score.reshape(alpha.shape) for score in scores]

        weights, scores = apply(
            solve(
                lambda alpha: np.sum(apply(alpha)[1], axis=0),
                labels,
                inside * balance[labels],
                offset + np.log(balance)[:, None],
            )
        )
        return (
            [w.reshape(len(w), classes - 1, len(inside)).mean(axis=2) for w in weights],
            np.stack([logits_of(score[:, fold, np.arange(len(used))]) for score in scores]),
        )

    variances = np.array([*problem.variances, 1], np.float32)
    for _ in range(2 if work <= _MOST_WORK_TO_REFIT else 1):
        with blas_on_one_core():
            weights, parts = fit_once(variances)
        # Items picked for being doubtful hide how well a model does on the rest, so they may
        # raise a block's weight but not lower it.
        least = 1.0 if problem.chosen_by_model else 0.0
        scales, bias = _stack(parts[:-1], parts[-1] + offset, labels, least)
        if np.abs(scales - 1).max() < 0.15:
            break
        variances[:-1] *= scales.clip(0.2, 3) ** 2

    held_out = np.tensordot(scales, parts[:-1], 1) + parts[-1] + offset + bias[:, None]
    held_out -= np.log((counts + 1) / (all_counts + 1))[:, None]
    held_out -= held_out.mean(axis=0)
    ngram_weights, *dense = (scale * w for scale, w in zip(scales, weights, strict=False))
    intercept = _INTERCEPT * weights[-1][0] + scores_of(bias + base).astype(np.float32)
    embedding, surface, context = dense
    head = Head(
        ngrams.columns, ngram_weights.astype(np.float16), embedding, surface, context, intercept
    )
    return Fitted(head, logits_of(weights[-1][1:].T), used, held_out.astype(np.float32))


def _affordable(problem: Problem) -> Array:
    """The positions of the labels to fit. Only the commonest classes lose any."""
    labels = problem.labels
    probe = labels.rows[:: len(labels) // 100 + 1]
    entries = max(1, problem.pool.features.presence(probe).nnz / len(probe))
    most = int(min(_MOST_ENTRIES / entries, _MOST_CELLS / problem.classes))
    if len(labels) <= most:
        return np.arange(len(labels))
    order = np.argsort(labels.values, kind="stable")
    age = np.empty(len(labels), np.int64)
    age[order] = np.cumsum(np.bincount(labels.values))[labels.values[order]] - np.arange(len(order))
    return np.sort(np.argsort(age, kind="stable")[:most])


def _stratified_folds(labels: Array, count: int, rng: np.random.Generator) -> Array:
    order = rng.permutation(len(labels))
    fold = np.empty(len(labels), np.int64)
    fold[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % count
    return fold


def _stack(parts: Array, fixed: Array, labels: Array, least: float) -> tuple[Array, Array]:
    """The scale of each block's logits, and a bias per class, that best predict the labels.

    The scales' prior is centred on one, and expects them to move together.
    """
    count, classes, size = parts.shape
    means = parts.mean(axis=2)
    parts, fixed = parts - means[..., None], (fixed + means.sum(axis=0)[:, None]).astype(np.float32)
    targets = np.arange(classes)[:, None] == labels
    precision = np.linalg.inv(0.5**2 + 0.3**2 * np.eye(count))

    def loss(point: Array) -> tuple[float, Array]:
        scales, bias = np.split(point.astype(np.float32), [count])
        probabilities = softmax(np.tensordot(scales, parts, 1) + fixed + bias[:, None])
        errors, pull = probabilities - targets, precision @ (scales - 1)
        surprise = -np.log(probabilities[labels, np.arange(size)] + 1e-30, dtype=np.float64).sum()
        gradient = np.concatenate([np.tensordot(parts, errors, 2) + pull, errors.sum(1) + bias])
        return surprise + (pull @ (scales - 1) + bias @ bias) / 2, gradient

    best = minimize(
        loss,
        np.concatenate([np.ones(count), np.zeros(classes)]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(least, None)] * count + [(None, None)] * classes,
        options={"ftol": 1e-6, "maxiter": 40},
    )
    scales, bias = np.split(best.x.astype(np.float32), [count])
    return scales, bias + (1 - scales) @ means

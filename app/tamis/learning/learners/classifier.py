"""The quick classifier: logistic regression over cached features, in up to two stages.

The first learns what was imported: given labels, or else a weak signal. It changes only when they
do. The second learns from the answers where the first, and each given label, is wrong.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tamis.learning.learners.linear.crossfit import Problem, Variances, crossfit
from tamis.learning.learners.linear.decision import Decision
from tamis.learning.learners.linear.head import Head, Reader
from tamis.learning.learners.linear.inputs import Scaling
from tamis.learning.learners.linear.logistic import logits_of
from tamis.learning.learners.linear.model import Classifier, HeldOut, Link, load
from tamis.learning.model import Training
from tamis.learning.task import Labels

__all__ = ["fit", "load"]

_TOPICAL = Variances(ngrams=5, embedding=2.5, surface=0.1, context=1)
_STYLISTIC = Variances(ngrams=0.1, embedding=0.15, surface=0.1, context=1)
"""Whether a sentence needs a source has little to do with its subject."""
_CORRECTIONS = Variances(ngrams=2, embedding=0.3, surface=0.02, context=0.3)

_GIVEN_ODDS = 3.0
"""Before any review, the odds that a given label was chosen with care and not drawn at random."""
_WEAK_DOUBT = 0.7
"""The prior deviation of the weak model's weight, which starts at one."""
_DECISION_SAMPLE = 3000


class _Imported(NamedTuple):
    head: Head
    held_out: HeldOut


def fit(training: Training) -> Classifier | None:
    task, pool, evidence = training.task, training.pool, training.evidence
    classes, answered = len(task.labels), evidence.answered
    is_weak = not len(evidence.given)
    # A footnote shows that an editor felt a source was needed, which is the first label.
    source = Labels(evidence.weak.rows, 1 - evidence.weak.values) if is_weak else evidence.given
    if is_weak and len(np.unique(source.values)) < 2:
        source = Labels()
    seen = np.bincount(np.concatenate([answered.values, source.values]), minlength=classes) > 0
    if seen.sum() < 2:
        return None

    training.progress(0, "Training")
    imported = _imported(training, source, is_weak) if len(source) else None
    identity = np.eye(classes, dtype=np.float32)
    shares = (np.bincount(source.values, minlength=classes) + 1) / (len(source) + classes)
    trust = np.log1p(_GIVEN_ODDS / shares, dtype=np.float32)
    model = Classifier(
        task.labels,
        Scaling.of(pool),
        Decision(np.zeros(classes), np.ones(classes)),
        answered=None,
        imported=imported and imported.head,
        link=Link(identity, trust * identity, np.array(not is_weak, np.float32)),
        held_out=imported.held_out if imported else HeldOut(),
    )
    if len(answered):
        training.progress(0.5, "Training")
        model = _with_answers(model, training, is_weak)

    sample = pool.sample[:: len(pool.sample) // _DECISION_SAMPLE + 1]
    # A missed claim stays unsourced, while a needless flag costs an editor one glance.
    rule = Decision.for_equal_classes if task.preset == "citation" else Decision.for_macro_f1
    return replace(model, decision=rule(model.probabilities(pool, sample, held_out=True), seen))


def _problem(training: Training, labels: Labels, variances: Variances = _TOPICAL) -> Problem:
    if training.task.preset == "citation":
        variances = _STYLISTIC
    # Large sets of labels are seldom clean, and their rare n-grams invite overfitting.
    caution = (1 + len(labels) / 1000) ** -0.8
    variances = Variances(*(variance * caution for variance in variances))
    return Problem(training.pool, labels, len(training.task.labels), variances)


def _imported(training: Training, source: Labels, is_weak: bool) -> _Imported:
    """The first stage. It is kept on the pool, and is the same whether it was kept or not."""
    pool, task = training.pool, training.task
    source = source.take(np.argsort(pool.ids[source.rows], kind="stable"))
    key = (task.preset, len(task.labels), is_weak, source.rows.tobytes(), source.values.tobytes())
    kept: dict[Any, _Imported] = pool.memo(_Imported, dict)
    if key not in kept:
        rng = np.random.default_rng(0)
        source = source.take(rng.permutation(len(source)))
        head, _, used, logits = crossfit(_problem(training, source), rng)
        rows = source.rows[used]
        if is_weak:
            # Footnotes gather at the ends of paragraphs. Fitting position keeps the text from
            # standing in for it; dropping it afterwards keeps it out of the ranking.
            position = Scaling.of(pool).context(pool.features.context[rows]) @ head.context
            logits -= logits_of(position.T)
            head = replace(head, context=np.zeros_like(head.context))
        order = np.argsort(pool.ids[rows])
        kept.clear()
        kept[key] = _Imported(head, HeldOut(pool.ids[rows][order], logits[:, order]))
    return kept[key]


def _with_answers(model: Classifier, training: Training, is_weak: bool) -> Classifier:
    pool, evidence, link = training.pool, training.evidence, model.link
    answered = evidence.answered
    offset = side = None
    if model.imported:
        (offset,) = Reader([model.imported], model.scaling).logits(pool, answered.rows)
        offset = model.held_out.replacing(offset, pool.ids[answered.rows])
        if is_weak:
            side = _WEAK_DOUBT * offset.T
        else:
            given = np.full(len(pool), -1)
            given[evidence.given.rows] = evidence.given.values
            side = (given[answered.rows, None] == np.arange(len(offset))).astype(np.float32)
            offset += link.given_shift @ side.T

    # Where the given labels outnumber the answers, the answers only have to correct them.
    share = len(evidence.given) / (len(evidence.given) + len(answered))
    variances = Variances(*np.array([share, 1 - share]) @ [_CORRECTIONS, _TOPICAL])
    problem = replace(
        _problem(training, answered, variances),
        chosen_by_model="probabilities" in training.needs,
        offset=offset,
        side=side,
    )
    head, side_weights, _, _ = crossfit(problem, training.rng)
    if side is not None and is_weak:
        link = replace(link, carry=link.carry + _WEAK_DOUBT * side_weights)
    elif side is not None:
        reviews = np.array((side.sum() + 1) / (len(side) + 1), np.float32)
        link = Link(link.carry, link.given_shift + side_weights, reviews)
    return replace(model, answered=head, link=link)

"""Each kind's metric. Tables have true values in rows and predicted ones in columns."""

import numpy as np

from tamis.learning.task import Array, KindName, Task

METRIC_NAMES: dict[KindName, str] = {"class": "macro-F1", "score": "QWK", "spans": "entity F1"}


def ratio(top: Array, bottom: Array) -> Array:
    """Zero where undefined."""
    return top / np.where(bottom == 0, np.inf, bottom)


def confusion(truth: Array, predicted: Array, size: int) -> Array:
    cells = np.asarray(truth, np.int64) * size + np.asarray(predicted, np.int64)
    return np.bincount(cells, minlength=size * size).reshape(size, size)


def f1_per_label(table: Array) -> Array:
    """Takes one table or a stack of them, as `macro_f1` and `table_qwk` do."""
    return ratio(2 * np.diagonal(table, 0, -2, -1), table.sum(-1) + table.sum(-2))


def macro_f1(table: Array) -> Array:
    return f1_per_label(table).mean(-1)


def points(scores: Array, scale: tuple[int, int]) -> Array:
    """Scores rounded (halves to even), clipped, and counted from the bottom of the scale."""
    return np.rint(scores).clip(*scale).astype(np.int64) - scale[0]


def score_table(truth: Array, predicted: Array, scale: tuple[int, int]) -> Array:
    return confusion(points(truth, scale), points(predicted, scale), scale[1] - scale[0] + 1)


def table_qwk(table: Array) -> Array:
    steps = np.arange(table.shape[-1])
    squares = (steps[:, None] - steps) ** 2.0
    observed = (table * squares).sum((-2, -1)) * table.sum((-2, -1))
    expected = (table.sum(-1) @ squares * table.sum(-2)).sum(-1)
    return ratio(expected - observed, expected)


def qwk(truth: Array, predicted: Array, scale: tuple[int, int]) -> float:
    """Quadratic weighted kappa over the whole scale, unused scores included."""
    return float(table_qwk(score_table(truth, predicted, scale)))


def span_counts(truth: Array, predicted: Array) -> Array:
    """(items, 3): spans found, spurious and missed. Both edges and the type must match."""
    counts = [
        (found := len(set(gold) & set(guess)), len(guess) - found, len(gold) - found)
        for gold, guess in zip(truth, predicted, strict=True)
    ]
    return np.array(counts, np.int64).reshape(-1, 3)


def counts_f1(counts: Array) -> Array:
    found = counts[..., 0]
    return ratio(2 * found, found + counts.sum(-1))


def span_table(truth: Array, predicted: Array, types: int) -> Array:
    """Spans paired by their edges. The last row and column stand for "no such span"."""
    table = np.zeros((types + 1, types + 1), np.int64)
    for gold, guess in zip(truth, predicted, strict=True):
        unmatched = {(start, end): kind for start, end, kind in guess}
        for start, end, kind in gold:
            table[kind, unmatched.pop((start, end), types)] += 1
        for kind in unmatched.values():
            table[types, kind] += 1
    return table


def entity_f1(truth: Array, predicted: Array) -> float:
    """Micro-averaged."""
    return float(counts_f1(span_counts(truth, predicted).sum(0)))


def entity_macro_f1(truth: Array, predicted: Array, types: int) -> float:
    return float(f1_per_label(span_table(truth, predicted, types))[:-1].mean())


def metric(task: Task, truth: Array, predicted: Array) -> float:
    """The kind's metric, from values shaped like `Labels.values`. Traits are averaged."""
    if task.kind == "class":
        return float(macro_f1(confusion(truth, predicted, len(task.labels))))
    if task.kind == "score":
        traits = zip(truth.T, predicted.T, strict=True)
        return float(np.mean([qwk(gold, guess, task.scale) for gold, guess in traits]))
    return entity_f1(truth, predicted)

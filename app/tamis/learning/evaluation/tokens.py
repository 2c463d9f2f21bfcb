"""The word-level measures of Kohl et al. (2024), over IOB2 tags numbered as in `Prediction`."""

import numpy as np

from tamis.learning.evaluation.metrics import confusion, f1_per_label
from tamis.learning.tags import spans_to_tags
from tamis.learning.task import Array


def word_tags(spans: Array, starts: Array, offsets: Array) -> Array:
    """The tag of every word. Item i owns `offsets[starts[i]:starts[i + 1]]`."""
    items = zip(spans, starts[:-1], starts[1:], strict=True)
    return np.concatenate([spans_to_tags(item, offsets[a:b]) for item, a, b in items])


def token_macro_f1(truth: Array, predicted: Array, types: int) -> float:
    """Over the tags in use, with gold-O words removed, so it cannot see spurious entities."""
    table = confusion(truth[truth > 0], predicted[truth > 0], 2 * types + 1)
    used = (table.sum(0) + table.sum(1))[1:] > 0
    return float(f1_per_label(table)[1:][used].mean()) if used.any() else 0.0


def bias(truth: Array, predicted: Array) -> float:
    """Each type's share of mis-tagged words, weighted by −ln(its share of entities), averaged."""
    inside = truth > 0
    kinds = (truth[inside] - 1) // 2
    entities = np.bincount(kinds, truth[inside] % 2)
    wrong = np.bincount(kinds, truth[inside] != predicted[inside])
    used = entities > 0
    if not used.any():
        return 0.0
    errors = wrong[used] / np.bincount(kinds)[used]
    return float(np.mean(-errors * np.log(entities[used] / entities.sum())))

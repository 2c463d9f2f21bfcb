"""Where a sentence stands in its paragraph and article."""

from collections.abc import Sequence

import numpy as np

from tamis.learning.task import Array, Passage

_FIELDS = ("previous", "next", "section")


def context_measures(passages: Sequence[Passage]) -> Array:
    """Per passage: has any context, opens its paragraph, closes it, is in the lead.

    A passage with no context is all zeros, which differs from a paragraph of one sentence.
    """
    measures = np.zeros((len(passages), 1 + len(_FIELDS)), np.float32)
    for row, (_, context) in enumerate(passages):
        if "article" in context or any(name in context for name in _FIELDS):
            measures[row] = [1, *(not str(context.get(name) or "").strip() for name in _FIELDS)]
    return measures

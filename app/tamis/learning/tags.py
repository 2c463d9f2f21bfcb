"""Between spans and IOB2 tags: 0 is O, and type k has B at 2k+1 and I at 2k+2."""

from collections.abc import Iterable

import numpy as np

from tamis.learning.task import Array

Span = tuple[int, int, int]
"""Start, end and an index into `Task.labels`."""


def spans_to_tags(spans: Iterable[Span], offsets: Array) -> Array:
    """A span takes every word that it touches. Of two spans in one word, the first keeps it."""
    tags = np.zeros(len(offsets), np.int64)
    taken = 0
    for start, end, label in sorted(spans):
        first = max(taken, int(np.searchsorted(offsets[:, 1], start, side="right")))
        stop = int(np.searchsorted(offsets[:, 0], end))
        if first < stop:
            tags[first:stop] = 2 * label + 2
            tags[first] = 2 * label + 1
            taken = stop
    return tags


def tags_to_spans(tags: Array, offsets: Array) -> tuple[Span, ...]:
    """An I that continues nothing of its type starts a span, as in the CoNLL scorer."""
    spans: list[Span] = []
    last = -2
    for word in np.flatnonzero(tags).tolist():
        label, inside = divmod(int(tags[word]) - 1, 2)
        start, end = offsets[word].tolist()
        if inside and word == last + 1 and spans[-1][2] == label:
            start = spans.pop()[0]
        spans.append((start, end, label))
        last = word
    return tuple(spans)

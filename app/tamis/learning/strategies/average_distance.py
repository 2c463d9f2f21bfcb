"""Picks by mean distance to all that is labelled or picked (Halitaj & Zubiaga, 2025)."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from tamis.learning.strategies.geometry import squared_distances, squared_norms, unit
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import CHUNK, chunks, scan
from tamis.learning.task import Array, Rows


def select(query: Query, phases: Sequence[str], metric: str) -> Iterator[int]:
    """Each pick takes the next of `phases`: "max", "min" or "random"."""

    def read(rows: Rows) -> Array:
        vectors = query.pool.embedding(rows)
        return unit(vectors) if metric == "cosine" else vectors

    vectors = scan(query, read)
    squares = squared_norms(vectors)
    labelled = query.evidence.answered.rows
    # Every item is summed over the same set, so sums rank as means do.
    totals = np.zeros(len(vectors))
    for members in map(read, chunks(query, labelled)):
        if metric == "cosine":
            totals -= vectors @ members.sum(axis=0)
            continue
        for start in range(0, len(vectors), CHUNK):
            block = slice(start, start + CHUNK)
            totals[block] += np.sqrt(squared_distances(vectors[block], members)).sum(axis=1)

    first = int(query.memory.get("phase", [0])[0]) if len(labelled) else -1
    query.memory["phase"] = np.array([first + query.batch])
    free = np.ones(len(vectors), bool)
    for turn in count(first):
        phase = phases[turn % len(phases)] if turn >= 0 else "random"
        if not free.any():
            return
        if phase == "random":
            pick = query.rng.choice(np.flatnonzero(free))
        else:
            pick = np.where(free, totals if phase == "max" else -totals, -np.inf).argmax()
        free[pick] = False
        yield query.candidates[pick]
        query.progress(min((turn - first) / query.batch, 1), "Picking items")
        products = vectors @ vectors[pick]
        if metric == "cosine":
            totals -= products
        else:
            totals += np.sqrt(np.maximum(squares + squares[pick] - 2 * products, 0))

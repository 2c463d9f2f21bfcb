"""How much of a pool a model reads in one round. Of a larger pool, it reads a sample."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tamis.learning.features.pool import Pool

DEEP_CAP = 20_000
SAMPLE_WORDS = 120_000
"""A round tags two samples: one to pick from, and one for suggestions."""


def reach(pool: "Pool", *, deep: bool) -> int:
    """In items."""
    if deep:
        return min(len(pool), DEEP_CAP)
    words = pool.features.words
    count = int(words.starts[-1]) if words else 0
    return len(pool) if count <= 2 * SAMPLE_WORDS else max(1, len(pool) * SAMPLE_WORDS // count)

"""How raw features become the inputs of a linear model."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.features.halves import widened
from tamis.learning.features.pool import Features, Pool
from tamis.learning.features.surface import MEASURES
from tamis.learning.task import Array, Rows

# Quotations, figures and long statements are what readers ask a source for.
_CLAIM = [MEASURES.index(name) for name in ("vocabulary richness", "digit share", "quote share")]


@dataclass(frozen=True)
class Scaling:
    """Centres each dense block and gives it a mean square length of one."""

    embedding_mean: Array
    embedding_scale: Array
    surface_mean: Array
    surface_scale: Array
    context_mean: Array

    @classmethod
    def of(cls, pool: Pool) -> "Scaling":
        def measure() -> "Scaling":
            features, rows = pool.features, pool.sample[:: len(pool.sample) // 5000 + 1]
            context = features.context[rows]
            return cls(
                *_moments(raw_embedding(features, rows)),
                *_moments(features.surface[rows]),
                context.sum(axis=0) / max(1, context[:, 0].sum()),
            )

        return pool.memo("linear scaling", measure)

    def embedding(self, raw: Array) -> Array:
        """In place: for many rows, fresh memory costs more than the arithmetic."""
        raw -= self.embedding_mean
        raw *= self.embedding_scale
        return raw

    def surface(self, raw: Array) -> Array:
        """The measures, then the sum of those that mark a claim: few labels can weigh that."""
        # No measure may decide alone, however odd the text.
        measures = ((raw - self.surface_mean) * self.surface_scale).clip(-1, 1)
        return np.column_stack([measures, 2 * measures[:, _CLAIM].sum(axis=1)])

    def context(self, raw: Array) -> Array:
        """An item with no context counts as an average one."""
        return (raw - raw[:, :1] * self.context_mean)[:, 1:]


def raw_embedding(features: Features, rows: Rows) -> Array:
    """In single precision; with no encoder, of no width."""
    return widened(features.halves(rows))


def unit_factors(marks: csr_array) -> Array:
    """What gives each row of ones unit length."""
    return 1 / np.sqrt(np.diff(marks.indptr).clip(min=1), dtype=np.float32)[:, None]


def _moments(values: Array) -> tuple[Array, Array]:
    spread = values.std(axis=0, dtype=np.float64)
    scale = 1 / (np.where(spread > 1e-4, spread, np.inf) * np.sqrt(values.shape[1]))
    return values.mean(axis=0, dtype=np.float64).astype(np.float32), scale.astype(np.float32)

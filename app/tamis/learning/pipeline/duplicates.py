"""Near-duplicate removal (Halitaj & Zubiaga, 2025)."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from tamis.learning.task import Array

THRESHOLD = 0.8

_CHUNK = 512
# A pair at exactly the threshold stays, whichever way single precision rounds its cosine.
_ROUNDING = 1e-6


def distinct_texts(texts: Sequence[str], threshold: float = THRESHOLD) -> Array:
    """The positions to keep, by word TF-IDF fitted on these texts. Earlier texts win."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer()
    if not any(map(vectorizer.build_analyzer(), texts)):
        return np.arange(len(texts))
    vectors = csr_array(vectorizer.fit_transform(texts))
    return np.flatnonzero(DuplicateFilter(threshold).admit(vectors))


class DuplicateFilter:
    """Admits unit vectors in order, unless their cosine to an admitted one is too high."""

    def __init__(self, threshold: float = THRESHOLD) -> None:
        self._limit = threshold + _ROUNDING
        self._kept: list[csr_array] = []

    def admit(self, vectors: csr_array) -> Array:
        """Whether each vector was admitted."""
        keep = np.ones(vectors.shape[0], bool)
        for start in range(0, len(keep), _CHUNK):
            chunk, fresh = vectors[start : start + _CHUNK], keep[start : start + _CHUNK]
            close = _cosines(vstack([*self._kept, chunk], format="csr"), len(fresh)) > self._limit
            fresh &= ~close[:, : -len(fresh)].any(axis=1)
            earlier = np.tril(close[:, -len(fresh) :], -1)
            for position in np.flatnonzero(earlier.any(axis=1)):
                fresh[position] &= not (earlier[position] & fresh).any()
            self._kept.append(chunk[fresh])
        return keep


def _cosines(vectors: csr_array, last: int) -> Array:
    """The last rows against all rows."""
    # Columns that many rows share make a sparse product slow, so they are multiplied densely.
    counts = np.bincount(vectors.indices, minlength=vectors.shape[1])
    common = counts > max(1, vectors.shape[0] // 16)
    dense = vectors[:, np.flatnonzero(common)].toarray()
    sparse = vectors[:, np.flatnonzero((counts > 1) & ~common)]
    return dense[-last:] @ dense.T + (sparse[-last:] @ sparse.T).toarray()

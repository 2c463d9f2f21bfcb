import numpy as np
import pytest
from scipy.sparse import csr_array

from tamis.learning.features.ngrams import COLUMNS
from tamis.learning.features.packed import PackedNgrams, packed

EDGES = [0, 2**16 - 1, 2**16, 2**17 - 1, 2**17, COLUMNS - 1]


@pytest.mark.parametrize("seed", range(20))
def test_any_rows_read_as_they_were_written(seed):
    rng = np.random.default_rng(seed)
    rows = [
        rng.permutation(np.union1d(rng.choice(EDGES, size), rng.integers(COLUMNS, size=size)))
        for size in rng.choice([0, 0, 1, 3, 40], 12)
    ]
    columns = np.concatenate(rows)
    counts = rng.integers(1, 256, len(columns)).astype(np.uint8)
    whole = csr_array((counts, columns, np.cumsum([0, *map(len, rows)])), (12, COLUMNS))
    runs, low_bits, stored_counts = packed(whole)
    for index in (slice(None), slice(3, 7), np.arange(0), rng.integers(12, size=30)):
        read = PackedNgrams(runs, low_bits, lambda: stored_counts)[index]
        assert (read != whole[index]).nnz == 0
        assert (PackedNgrams(runs, low_bits)[index] != (whole[index] > 0)).nnz == 0

import numpy as np

from tamis.learning.features.halves import widened


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)][None]
    assert np.array_equal(widened(halves), halves.astype(np.float32))

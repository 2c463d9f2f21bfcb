from types import SimpleNamespace

import numpy as np

from tamis.learning.learners.linear.inputs import raw_embedding


def test_every_finite_half_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)][None]
    widened = raw_embedding(SimpleNamespace(embedding=halves), np.array([0]))
    assert np.array_equal(widened, halves.astype(np.float32))

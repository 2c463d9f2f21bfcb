"""Features are stored in half precision, and computed with in single."""

import numpy as np

from tamis.learning.task import Array


def widened(halves: Array) -> Array:
    """A new array in single precision."""
    if halves.dtype != np.float16:
        return halves.astype(np.float32)
    # Moving the bits is exact for finite values, and several times faster than numpy's cast.
    bits = halves.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x70000000
    values = bits.view(np.float32)
    values *= 2.0**112
    return values

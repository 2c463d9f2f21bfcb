"""Batches with little padding, which shrink when memory runs out."""

import gc
from collections.abc import Callable, Iterator
from math import ceil
from typing import TypeVar

import numpy as np
import torch

from tamis.errors import TamisError
from tamis.learning.task import Array

Result = TypeVar("Result")

_BATCHES_SORTED_TOGETHER = 16


def epoch_batches(lengths: Array, size: int, rng: np.random.Generator) -> list[Array]:
    """Equal batches of similar lengths, with other members and in another order each time."""
    order = rng.permutation(len(lengths))
    group = np.arange(len(order)) // (size * _BATCHES_SORTED_TOGETHER)
    blurred = lengths[order] * rng.uniform(0.95, 1.05, len(order))
    batches = np.array_split(order[np.lexsort((blurred, group))], ceil(len(order) / size))
    return [batches[index] for index in rng.permutation(len(batches))]


def out_of_memory(error: RuntimeError) -> bool:
    """CUDA has a class for it; MPS and the CPU only have a message."""
    signs = ("out of memory", "allocate memory", "ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


class TooLittleMemory(TamisError):
    def __init__(self) -> None:
        super().__init__(
            "The worker ran out of memory even with one item at a time. Choose a smaller "
            "encoder, lower the option “max_length”, or use a worker with more memory."
        )


class TokenBudget:
    """How many tokens, padding included, pass through the network at once."""

    def __init__(self, device: torch.device) -> None:
        self.tokens = {"cuda": 32768, "mps": 4096}.get(device.type, 2048)
        self.shrunk = False
        self._device = device
        self._last = (1, 0)

    def parts(self, index: Array, lengths: Array) -> Iterator[Array]:
        """The longest come first, so that a lack of memory shows at once."""
        left = index[np.argsort(-lengths[index], kind="stable")]
        while len(left):
            longest = int(lengths[left[0]])
            part, left = np.split(left, [max(1, self.tokens // longest)])
            self._last = len(part), longest
            yield part

    def attempt(self, work: Callable[[], Result]) -> Result:
        """Runs work that calls `parts`, again with half the tokens each time it does not fit."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not out_of_memory(error):
                    raise
            # Outside the handler, where the traceback no longer holds the tensors.
            gc.collect()
            if self._device.type != "cpu":
                getattr(torch, self._device.type).empty_cache()
            pieces, longest = self._last
            if pieces == 1:
                raise TooLittleMemory
            self.tokens, self.shrunk = pieces * longest // 2, True

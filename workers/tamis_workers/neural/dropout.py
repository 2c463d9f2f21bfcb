"""Dropout with one mask for all items, which makes a pass one network drawn from many."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
from torch import Tensor, nn

_USUAL_RATE = 0.1


@contextmanager
def shared_dropout(network: nn.Module, seed: Sequence[int]) -> Iterator[None]:
    """Drops the same hidden units at every position, so that batching changes nothing."""
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Dropout)]
    # Without any dropout, every pass would be the same.
    fallback = 0.0 if any(layer.p for layer in layers) else _USUAL_RATE
    masks: dict[tuple[int, int], Tensor] = {}

    def drop(number: int, layer: nn.Dropout, _: object, output: Tensor) -> Tensor:
        if output.dim() > 3:  # Attention weights, whose shape depends on the item.
            return output
        key = number, output.shape[-1]
        if key not in masks:
            rate = layer.p or fallback
            kept = np.random.default_rng([*seed, number]).random(output.shape[-1]) >= rate
            masks[key] = output.new_tensor(kept / (1 - rate))
        return output * masks[key]

    with ExitStack() as hooks:
        for number, layer in enumerate(layers):
            hooks.enter_context(layer.register_forward_hook(partial(drop, number)))
        yield

"""Weights kept during training, and the variance of gradients over them (Agarwal et al., 2022)."""

import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from tamis.errors import TamisError
from tamis.learning.task import Array
from tamis_workers.neural.layouts import Inputs, Piece
from tamis_workers.neural.network import Network

CHECKPOINTS = 20
_ELEMENTS_AT_ONCE = 2**25
"""Two running moments of this many floats are all the memory that the variance takes."""


class Checkpoints:
    """The trained weights in half precision, in a nameless file that ends with its process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.count = 0

    def add(self, network: Network) -> None:
        try:
            for weights in network.trainable():
                weights.detach().half().cpu().numpy().tofile(self._file)
        except OSError as error:
            raise TamisError(
                f"The checkpoints do not fit in {tempfile.gettempdir()} ({error}). "
                "Free some space there, or point TMPDIR at a larger disk."
            ) from error
        self.count += 1

    def visit(self, network: Network) -> Iterator[int]:
        """Loads each in turn. The caller puts the network's own weights back."""
        self._file.seek(0)
        for number in range(self.count):
            for weights in network.trainable():
                stored = torch.from_numpy(np.fromfile(self._file, np.float16, weights.numel()))
                weights.data.copy_(stored.to(weights.device).view_as(weights))
            yield number


def copy_weights(network: Network) -> list[Tensor]:
    return [weights.detach().to("cpu", copy=True) for weights in network.trainable()]


def restore_weights(network: Network, copies: Sequence[Tensor]) -> None:
    for weights, copy in zip(network.trainable(), copies, strict=True):
        weights.data.copy_(copy)


def embedding_gradients(network: Network, pieces: Sequence[Piece], labels: Array) -> Tensor:
    """Of each label's logit, with respect to the embedding layer's output."""
    outputs: list[Tensor] = []

    def cut(_: nn.Module, __: object, output: Tensor) -> Tensor:
        outputs.append(output.detach().requires_grad_())
        return outputs[-1]

    with network.embedding_layer.register_forward_hook(cut):
        chosen = network(pieces).gather(1, network.tensor(labels)[:, None])
    return torch.autograd.grad(chosen.sum(), outputs[0])[0].float()


def gradient_variance(
    network: Network,
    checkpoints: Checkpoints,
    inputs: Inputs,
    labels: Array,
    report: Callable[[float], None],
    *,
    deviation: bool,
) -> Array:
    network.wake()
    network.eval()
    scores = np.empty(len(inputs.pieces))
    width = network.model.config.hidden_size
    order = np.argsort(inputs.lengths, kind="stable")
    chunk_of = np.cumsum(inputs.lengths[order]) * width // _ELEMENTS_AT_ONCE
    chunks = np.split(order, np.flatnonzero(np.diff(chunk_of)) + 1)

    def score(number: int) -> None:
        means: dict[int, Tensor] = {}
        squares: dict[int, Tensor] = {}
        parts = list(network.budget.parts(chunks[number], inputs.lengths))
        for seen in checkpoints.visit(network):
            for i, part in enumerate(network.budget.parts(chunks[number], inputs.lengths)):
                report((number + (seen + i / len(parts)) / checkpoints.count) / len(chunks))
                pieces = [inputs.pieces[index] for index in part]
                gradients = embedding_gradients(network, pieces, labels[part])
                if not seen:
                    means[i], squares[i] = gradients, torch.zeros_like(gradients)
                change = gradients - means[i]
                means[i] += change / (seen + 1)
                squares[i] += change * (gradients - means[i])
        for i, part in enumerate(parts):
            variance = squares[i].clamp(min=0) / checkpoints.count
            per_token = (variance.sqrt() if deviation else variance).mean(-1).cpu().numpy()
            filled = np.arange(per_token.shape[1]) < inputs.lengths[part, None]
            scores[part] = per_token.mean(1, where=filled)

    final = copy_weights(network)
    try:
        for number in range(len(chunks)):
            network.budget.attempt(partial(score, number))
    finally:
        restore_weights(network, final)
    return scores

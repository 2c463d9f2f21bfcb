"""Runs a frozen network over pieces of text laid end to end."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from tamis.learning.task import Array

Forward = Callable[[Array, Array], list[torch.Tensor]]
"""From token ids and each piece's length to every layer's states, (tokens, width) each."""

_PLAIN_BERTS = frozenset({"bert", "roberta", "xlm-roberta", "camembert"})
_SHORT = 64
_ROW_STEP = 16
"""oneDNN compiles a kernel for each shape, so row counts are rounded up to few values."""


def forward_for(network: Any, device: torch.device, dtype: torch.dtype, depth: int) -> Forward:
    """The result gives at least the layers up to `depth`; 0 is the embedding layer."""
    config = network.config
    network = network.to(device, dtype).eval()
    if (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and config.model_type in _PLAIN_BERTS
        and config.hidden_act == "gelu"
        and not config.is_decoder
    ):
        return Packed(network, depth)
    return Padded(network)


class Padded:
    """The network's own code, which serves any architecture and device."""

    def __init__(self, network: Any) -> None:
        self._network = network

    def __call__(self, ids: Array, lengths: Array) -> list[torch.Tensor]:
        filled = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(filled.shape, self._network.config.pad_token_id or 0)
        padded[filled] = ids
        inputs, mask, places = (
            torch.from_numpy(array).to(self._network.device)
            for array in (padded, filled.astype(np.int64), np.flatnonzero(filled))
        )
        output = self._network(input_ids=inputs, attention_mask=mask, output_hidden_states=True)
        return [states.flatten(0, 1)[places] for states in output.hidden_states]


class Packed:
    """BERT on an x86 CPU: no padding, fused projections, weights laid out once for oneDNN."""

    def __init__(self, network: Any, depth: int) -> None:
        self._embeddings = network.embeddings
        self._layers = [_Layer(layer) for layer in network.encoder.layer[:depth]]

    def __call__(self, ids: Array, lengths: Array) -> list[torch.Tensor]:
        # Neighbours of one length attend as a block, which needs no mask.
        shapes = [(len(list(run)), length) for length, run in groupby(lengths.tolist())]
        blocks = torch.from_numpy(ids).split([count * length for count, length in shapes])
        embedded = [
            self._embeddings(input_ids=block.view(shape)).flatten(0, 1)
            for block, shape in zip(blocks, shapes, strict=True)
        ]
        states = [functional.pad(torch.cat(embedded), (0, 0, 0, -len(ids) % _ROW_STEP))]
        for layer in self._layers:
            states.append(layer(states[-1], shapes))
        return [layer_states[: len(ids)] for layer_states in states]


class _Layer:
    def __init__(self, layer: Any) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._project = _Linear(attention.query, attention.key, attention.value)
        self._merge = _Linear(layer.attention.output.dense)
        self._expand = _Linear(layer.intermediate.dense)
        self._reduce = _Linear(layer.output.dense)
        self._first_norm = layer.attention.output.LayerNorm
        self._second_norm = layer.output.LayerNorm

    def __call__(self, states: torch.Tensor, shapes: list[tuple[int, int]]) -> torch.Tensor:
        projected, attended = self._project(states), torch.zeros_like(states)
        start = 0
        for count, length in shapes:
            block = slice(start, start := start + count * length)
            parts = projected[block].view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            heads = _attend(parts)
            attended[block].view(count, length, self._heads, -1).copy_(heads.transpose(1, 2))
        states = self._first_norm(self._merge(attended).add_(states))
        return self._second_norm(self._reduce(self._expand(states, gelu=True)).add_(states))


def _attend(parts: torch.Tensor) -> torch.Tensor:
    """Queries, keys and values. On short texts, torch's fused kernel takes twice as long."""
    if parts.shape[-2] > _SHORT:
        return functional.scaled_dot_product_attention(*parts.unbind())
    query, key, value = parts.to(torch.float32, memory_format=torch.contiguous_format).unbind()
    weights = (key @ query.mT).mul_(query.shape[-1] ** -0.5).softmax(dim=-2)
    return weights.mT @ value


class _Linear:
    def __init__(self, *parts: torch.nn.Linear) -> None:
        weight = torch.cat([part.weight.detach() for part in parts])
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight, 1024)
        self._bias = torch.cat([part.bias.detach() for part in parts])

    def __call__(self, inputs: torch.Tensor, gelu: bool = False) -> torch.Tensor:
        activation, algorithm = ("gelu", "none") if gelu else ("none", "")
        return torch.ops.mkldnn._linear_pointwise(
            inputs, self._weight, self._bias, activation, [], algorithm
        )

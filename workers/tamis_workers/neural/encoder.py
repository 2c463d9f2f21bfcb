"""The frozen encoder: any BERT-like network, averaged over each text and each word."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from transformers import AutoModel

from tamis.learning.features.encoder import Encoder, Encoding
from tamis.learning.model import ragged_index
from tamis.learning.task import Array, Task
from tamis_workers.neural.device import best_device, fast_dtype
from tamis_workers.neural.forward import forward_for
from tamis_workers.neural.pretrained import ModelUnavailable, load_pretrained, load_tokenizer

_VERSION = 1
"""Raise it with any change to the vectors that the rest of `revision` would not show."""
_WINDOW = 256


class _Piece(NamedTuple):
    text: int
    ids: list[int]
    """With the special tokens around them."""


def load_encoder(name: str, task: Task) -> Encoder:
    """Raises `ModelUnavailable` if the network cannot be downloaded or read."""
    device = best_device()
    return TransformerEncoder(name, task, device, fast_dtype(device))


class TransformerEncoder:
    def __init__(self, name: str, task: Task, device: torch.device, dtype: torch.dtype) -> None:
        network, self._tokenizer = _load(name)
        self._tokenizer.encode_special_tokens = True  # A “[SEP]” that someone typed is just text.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        sample = self._tokenizer.encode("a")
        own = [place for place, source in enumerate(sample.sequence_ids) if source is not None]
        self._opening, self._closing = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        # RoBERTa keeps its first two positions for padding.
        positions = getattr(network.config, "max_position_embeddings", _WINDOW + 2) - 2
        self._room = min(_WINDOW, positions) - len(self._opening) - len(self._closing)

        depth, self._width = network.config.num_hidden_layers, network.config.hidden_size
        self._text_layers, self._word_layers = _layers(task, depth)
        self.revision = _revision(network, self._text_layers, self._word_layers)
        self._forward = forward_for(network, device, dtype, max(self._text_layers))
        self._budget = 512 * max(2, torch.get_num_threads()) if device.type == "cpu" else 16384

    def encode(self, texts: Sequence[str], words: Sequence[Array] | None = None) -> Encoding:
        distinct = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        places = [distinct[text] for text in texts]
        tokens = self._tokenizer.encode_batch(list(distinct), add_special_tokens=False)
        pieces = [_Piece(i, ids) for i, text in enumerate(tokens) for ids in self._split(text.ids)]
        sums, states = self._read(pieces, keep_tokens=words is not None)

        embedding = np.zeros((len(distinct), sums.shape[1]), np.float32)
        owners = np.array([piece.text for piece in pieces], np.int64)
        np.add.at(embedding, owners, sums)
        lengths = np.bincount(owners, [len(piece.ids) for piece in pieces])
        embedding = (embedding / lengths[:, None]).astype(np.float16)[places]
        if words is None:
            return Encoding(embedding)
        first = np.searchsorted(owners, np.arange(len(distinct) + 1))
        vectors = [
            _word_means(np.concatenate(states[first[i] : first[i + 1]]), tokens[i].offsets, offsets)
            for i, offsets in zip(places, words, strict=True)
        ]
        nothing = np.empty((0, self._width * len(self._word_layers)), np.float16)
        return Encoding(embedding, np.concatenate([nothing, *vectors]))

    def _split(self, ids: list[int]) -> Iterator[list[int]]:
        """Pieces of equal length, so that none is left with too little context."""
        count = max(1, -(-len(ids) // self._room))
        for start, stop in pairwise(len(ids) * part // count for part in range(count + 1)):
            yield self._opening + ids[start:stop] + self._closing

    @torch.inference_mode()
    def _read(self, pieces: list[_Piece], keep_tokens: bool) -> tuple[Array, list[Array]]:
        """Each piece's summed vector and, if asked, the vectors of its own tokens."""
        sums = np.empty((len(pieces), self._width * len(self._text_layers)), np.float32)
        states: list[Array] = [np.empty(0)] * len(pieces)
        lengths = np.array([len(piece.ids) for piece in pieces])
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            batch, order = np.split(order, [max(1, self._budget // lengths[order[0]])])
            layers = self._forward(np.concatenate([pieces[i].ids for i in batch]), lengths[batch])
            starts = np.cumsum(lengths[batch]) - lengths[batch]
            text = torch.cat([layers[i] for i in self._text_layers], dim=1).float()
            owners = torch.from_numpy(np.repeat(np.arange(len(batch)), lengths[batch]))
            totals = text.new_zeros(len(batch), text.shape[1])
            sums[batch] = totals.index_add_(0, owners.to(text.device), text).cpu().numpy()
            if keep_tokens:
                word = torch.cat([layers[i] for i in self._word_layers], dim=1).half().cpu().numpy()
                for i, vectors in zip(batch, np.split(word, starts[1:]), strict=True):
                    states[i] = vectors[len(self._opening) : lengths[i] - len(self._closing)]
        return sums, states


def _load(name: str) -> tuple[Any, Any]:
    network, loading = load_pretrained(
        AutoModel, name, dtype=torch.float32, output_loading_info=True
    )
    tokenizer = load_tokenizer(name)
    if network.config.is_encoder_decoder or network.main_input_name != "input_ids":
        fault = "it is not a BERT-like text encoder"
    elif any(not key.startswith("pooler") for key in loading["missing_keys"]):
        fault = "its file lacks some of its weights"
    elif not hasattr(tokenizer, "backend_tokenizer"):
        fault = "it has no fast tokenizer"
    else:
        return network, tokenizer.backend_tokenizer
    raise ModelUnavailable(f"“{name}” cannot be the encoder: {fault}. Choose another model.")


def _layers(task: Task, depth: int) -> tuple[list[int], list[int]]:
    """For texts, and for words. Middle layers keep more of grammar and style than the last."""
    middle = round(depth * 2 / 3)
    if task.kind == "spans":
        return [middle], [middle]
    if task.preset == "moderation":  # Its many given labels leave a second layer nothing to add.
        return [depth], []
    return sorted({middle, depth}), []


def _revision(network: torch.nn.Module, *layers: list[int]) -> str:
    """Known by its weights, not its name: a folder may be moved, or filled with another model."""
    digest = hashlib.sha256(repr((_VERSION, _WINDOW, layers)).encode())
    for name, weights in network.named_parameters():
        if not name.startswith("pooler"):  # Unused, and random where the file has none.
            flat = weights.detach().flatten()
            digest.update(flat[:: len(flat) // 256 + 1].numpy().tobytes())
    return digest.hexdigest()[:16]


def _word_means(states: Array, token_offsets: list[tuple[int, int]], words: Array) -> Array:
    """The mean of the tokens that overlap each word; zero where the tokenizer dropped it."""
    tokens = np.array(token_offsets, np.int64).reshape(-1, 2)
    first = np.searchsorted(tokens[:, 1], words[:, 0], side="right")
    stop = np.maximum(first, np.searchsorted(tokens[:, 0], words[:, 1]))
    columns, starts = ragged_index(
        np.column_stack([first, stop]).ravel(), 2 * np.arange(len(words))
    )
    weights = 1 / np.repeat(stop - first, stop - first).astype(np.float32)
    means = csr_array((weights, columns, starts), shape=(len(words), len(tokens)))
    return (means @ states.astype(np.float32)).astype(np.float16)

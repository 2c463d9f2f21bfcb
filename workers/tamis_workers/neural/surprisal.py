"""Surprisal vectors for ALPS (Yuan et al., 2020): what a masked LM did not expect to read."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from torch import Tensor
from torch.nn import functional

from tamis.learning.task import Array, Progress
from tamis_workers.neural.layouts import Inputs, Piece, Tokens
from tamis_workers.neural.network import MaskedNetwork, NoMaskedHead
from tamis_workers.neural.pretrained import load_tokenizer
from tamis_workers.neural.text_cache import TextCache, digest, model_identity

POSITIONS = 128
_SAMPLED_SHARE = 0.15
_TEXTS_AT_ONCE = 512
_SLOTS_AT_ONCE = 256
"""Each takes a row of logits as long as the vocabulary."""


class Surprisal:
    def __init__(self, encoder: str, fallback: str, cache: TextCache, progress: Progress) -> None:
        """`fallback` stands in for an encoder with no masked-LM head, as sentence encoders are."""
        self._names, self._cache, self._progress = (encoder, fallback), cache, progress

    @cached_property
    def _model(self) -> tuple[MaskedNetwork, Tokens]:
        name, fallback = self._names
        self._progress(0.0, f"Loading {name}")
        try:
            network = MaskedNetwork(name)
        except NoMaskedHead:
            network = MaskedNetwork(name := fallback)
        return network, Tokens(load_tokenizer(name), network.window(POSITIONS))

    def __call__(self, texts: Sequence[str], seed: int) -> Array:
        """A text's vector depends on the seed and on nothing else in the call."""
        model = list(map(model_identity, self._names))
        keys = [digest(model, int(seed), text) for text in texts]
        known = self._cache.get(keys)
        missing = list({k: t for k, t in zip(keys, texts, strict=True) if k not in known}.items())
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            chunk = dict(missing[start : start + _TEXTS_AT_ONCE])
            vectors = self._compute(chunk, start / len(missing), len(chunk) / len(missing))
            fresh = {key: vector.tobytes() for key, vector in zip(chunk, vectors, strict=True)}
            self._cache.put(fresh)
            known |= fresh
        joined = bytearray().join(known[key] for key in keys)
        return np.frombuffer(joined, "<f4").reshape(len(keys), POSITIONS)

    def _compute(self, texts: dict[bytes, str], done: float, share: float) -> Array:
        network, tokens = self._model
        pieces = []
        for key, encoding in zip(texts, tokens.encode(list(texts.values())), strict=True):
            ids = encoding.ids[: tokens.room]
            order = np.random.default_rng(list(key)).permutation(len(ids))
            slots = order[: max(1, round(_SAMPLED_SHARE * len(ids)))].tolist()
            pieces.append(tokens.piece(ids, slots, len(slots)))
        vectors = np.zeros((len(pieces), POSITIONS), "<f4")
        owners = [row for row, piece in enumerate(pieces) for _ in piece.slots]
        if owners:
            vectors[owners, [slot for piece in pieces for slot in piece.slots]] = network.infer(
                Inputs([piece for piece in pieces if piece.slots]),
                lambda own: self._progress(done + own * share, "Measuring surprisal"),
                partial(_cross_entropies, network),
            )
        return vectors


def _cross_entropies(network: MaskedNetwork, pieces: Sequence[Piece]) -> Tensor:
    states = network.head_input(pieces)
    actual = network.tensor([piece.ids[slot] for piece in pieces for slot in piece.slots])
    losses = states.new_empty(len(actual))
    for start in range(0, len(actual), _SLOTS_AT_ONCE):
        rows = slice(start, start + _SLOTS_AT_ONCE)
        logs = network.log_probabilities(states[rows])
        losses[rows] = functional.nll_loss(logs, actual[rows], reduction="none")
    return losses

"""One network, with the layout in which it reads passages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification

from tamis_workers.neural.checkpoints import Checkpoints
from tamis_workers.neural.layouts import (
    Cloze,
    Layout,
    Piece,
    TextAlone,
    Tokens,
    WithContext,
    WordWindows,
)
from tamis_workers.neural.network import MaskedNetwork, Network
from tamis_workers.neural.pretrained import load_pretrained, load_tokenizer

_LAYOUTS: dict[str, Callable[[Tokens], Layout]] = {
    "text": TextAlone,
    "context": WithContext,
    "words": WordWindows,
}


@dataclass
class Member:
    network: Network
    layout: Layout
    form: Mapping[str, Any]
    """The `layout`'s name and, for a cloze, its `pattern` and `verbalizers`."""
    weight: float = 1.0
    losses: list[float] = field(default_factory=list)
    """The training loss of each epoch."""
    quality: float | None = None
    """The kind's metric on the validation labels."""
    checkpoints: Checkpoints | None = None

    @property
    def tokens(self) -> Tokens:
        return self.layout.tokens

    def output_states(self, pieces: Sequence[Piece]) -> Tensor:
        """The head's input for each output; with several masks, their mean."""
        outputs = sum(piece.outputs for piece in pieces)
        return self.network.head_input(pieces).unflatten(0, (outputs, -1)).mean(1)


def open_member(
    name: str,
    form: Mapping[str, Any],
    max_length: int,
    *,
    tokenizer: Any = None,
    **configuration: Any,
) -> Member:
    """`name` is a pretrained encoder, or the folder of a trained network."""
    if form["layout"] == "cloze":
        masked = MaskedNetwork(name)
        tokens = Tokens(tokenizer or load_tokenizer(name), masked.window(max_length))
        cloze = Cloze(tokens, form["pattern"], form["verbalizers"])
        masked.answers = cloze.answers
        return Member(masked, cloze, form)
    tagger = form["layout"] == "words"
    auto_class = AutoModelForTokenClassification if tagger else AutoModelForSequenceClassification
    network = Network(load_pretrained(auto_class, name, dtype=torch.float32, **configuration))
    tokens = Tokens(tokenizer or load_tokenizer(name), network.window(max_length))
    return Member(network, _LAYOUTS[form["layout"]](tokens), form)

"""A transformers model split into a body in mixed precision and a last layer in full precision."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.hooks import RemovableHandle
from transformers import AutoModelForMaskedLM

from tamis.errors import TamisError
from tamis.learning.model import ragged_index
from tamis.learning.task import Array
from tamis_workers.neural.batches import TokenBudget, TooLittleMemory, out_of_memory
from tamis_workers.neural.device import best_device, fast_dtype
from tamis_workers.neural.layouts import Inputs, Piece
from tamis_workers.neural.pretrained import load_pretrained


class NoMaskedHead(TamisError):
    """An encoder was asked to fill blanks, but was published without the layer that does."""


class RowsInUse(nn.Module):
    """The rows of the embedding table that the training texts use.

    A multilingual table holds most of a model's weights. Training only these rows spares the
    gradient and AdamW's state of all the others, which no update would reach.
    """

    def __init__(self, table: Tensor, ids: Array) -> None:
        super().__init__()
        self.ids = nn.Buffer(torch.as_tensor(ids, device=table.device))
        self.places = nn.Buffer(torch.full((len(table),), -1, device=table.device))
        self.places[self.ids] = torch.arange(len(ids), device=table.device)
        self.weight = nn.Parameter(table.detach()[self.ids])

    def forward(self, _: nn.Module, ids: tuple[Tensor], frozen: Tensor) -> Tensor:
        """A forward hook for the table."""
        places = self.places[ids[0]]
        trained = functional.embedding(places.clamp(min=0), self.weight)
        return torch.where(places[..., None] >= 0, trained, frozen)


class Network(nn.Module):
    def __init__(self, model: Any, head: nn.Linear | None = None) -> None:
        super().__init__()
        self.model = model
        head = head or [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]
        self._head_name = next(name for name, layer in model.named_modules() if layer is head)
        self.device = best_device()
        self.precision = fast_dtype(self.device)
        self.budget = TokenBudget(self.device)
        self.rows: RowsInUse | None = None
        self._rows_hook: RemovableHandle | None = None
        self.eval()

    @property
    def head(self) -> nn.Linear:
        return self.model.get_submodule(self._head_name)

    @property
    def table(self) -> nn.Embedding:
        return self.model.get_input_embeddings()

    @property
    def embedding_layer(self) -> nn.Module:
        return getattr(self.model.base_model, "embeddings", self.table)

    def window(self, wanted: int) -> int:
        """As many of the wanted tokens as the model has positions for."""
        positions = getattr(self.embedding_layer, "position_embeddings", None)
        # RoBERTa counts positions from just after the padding's.
        padding = getattr(positions, "padding_idx", None)
        reserved = 0 if padding is None else padding + 1
        limit = getattr(self.model.config, "max_position_embeddings", wanted + reserved)
        return min(wanted, limit - reserved)

    def wake(self) -> None:
        if self.head.weight.device.type != self.device.type:
            try:
                self.to(self.device)
            except RuntimeError as error:
                self.park()
                if out_of_memory(error):
                    raise TooLittleMemory from error
                raise

    def park(self) -> None:
        """Frees the accelerator for another network."""
        self.to("cpu")

    def unfreeze(self, ids: Iterable[int], *, freeze_embeddings: bool) -> None:
        """Makes ready to train on texts with these token ids."""
        if self._rows_hook:
            self._rows_hook.remove()
        self.rows = self._rows_hook = None
        self.requires_grad_(True)
        self.embedding_layer.requires_grad_(not freeze_embeddings)
        # Subclasses scale their output, so their rows cannot simply be stood in for.
        if not freeze_embeddings and type(self.table) is nn.Embedding:
            self.table.requires_grad_(False)
            self.rows = RowsInUse(self.table.weight, np.unique(np.fromiter(ids, np.int64)))
            self._rows_hook = self.table.register_forward_hook(self.rows)

    def store_rows(self) -> None:
        """Writes the trained rows into the table, which makes `model` complete by itself."""
        if self.rows is not None:
            self.table.weight.data[self.rows.ids] = self.rows.weight.detach()

    def trainable(self) -> list[nn.Parameter]:
        return [weights for weights in self.parameters() if weights.requires_grad]

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def head_input(self, pieces: Sequence[Piece]) -> Tensor:
        """One row per slot, or per piece where there are no slots."""
        lengths = np.array([len(piece.ids) for piece in pieces])
        filled = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(filled.shape, self.model.config.pad_token_id or 0, np.int64)
        ids[filled] = list(chain.from_iterable(piece.ids for piece in pieces))
        head, mixed = self.head, self.precision != torch.float32
        # With its last layer out of the way, any architecture returns that layer's input.
        self.model.set_submodule(self._head_name, nn.Identity())
        try:
            with torch.autocast(self.device.type, self.precision if mixed else None, mixed):
                states = self.model(
                    input_ids=self.tensor(ids), attention_mask=self.tensor(filled.astype(np.int64))
                ).logits
        finally:
            self.model.set_submodule(self._head_name, head)
        if states.dim() == 3:
            width = filled.shape[1]
            slots = [row * width + slot for row, piece in enumerate(pieces) for slot in piece.slots]
            states = states.flatten(0, 1).index_select(0, self.tensor(slots))
        return states.float()

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        return self.head(self.head_input(pieces))

    def infer(
        self,
        inputs: Inputs,
        report: Callable[[float], None],
        compute: Callable[[Sequence[Piece]], Tensor] | None = None,
    ) -> Array:
        """The logits, or what `compute` gives, for every output of the inputs, in order."""
        self.wake()
        self.eval()

        @torch.no_grad()
        def run() -> Array:
            places, results, done = [], [], 0
            for part in self.budget.parts(np.arange(len(inputs.pieces)), inputs.lengths):
                report(done / inputs.lengths.sum())
                results.append((compute or self)([inputs.pieces[i] for i in part]).cpu().numpy())
                places.append(ragged_index(inputs.starts, part)[0])
                done += inputs.lengths[part].sum()
            return np.concatenate(results)[np.argsort(np.concatenate(places))]

        return self.budget.attempt(run)


class MaskedNetwork(Network):
    """A masked language model. Its logits are those of `answers`, each a list of token ids."""

    def __init__(self, name: str) -> None:
        model, report = load_pretrained(
            AutoModelForMaskedLM, name, dtype=torch.float32, output_loading_info=True
        )
        head = model.get_output_embeddings()
        if report["missing_keys"] or head is None or head.out_features != model.config.vocab_size:
            raise NoMaskedHead(
                f"“{name}” has no trained masked-language-model head. Choose an encoder that has "
                "one, such as google-bert/bert-base-multilingual-cased."
            )
        super().__init__(model, head)
        self.answers: Sequence[Sequence[int]] = ()

    def unfreeze(self, ids: Iterable[int], *, freeze_embeddings: bool) -> None:
        super().unfreeze(chain(ids, *self.answers), freeze_embeddings=freeze_embeddings)

    def log_probabilities(self, states: Tensor) -> Tensor:
        """Over the whole vocabulary."""
        logits = self.head(states)
        if self.rows is not None:
            logits = logits.index_copy(1, self.rows.ids, self._logits_of(states, self.rows.ids))
        return logits.log_softmax(-1)

    def _logits_of(self, states: Tensor, ids: Tensor) -> Tensor:
        head = self.head
        weight = self.table(ids) if head.weight is self.table.weight else head.weight[ids]
        return functional.linear(states, weight, None if head.bias is None else head.bias[ids])

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        states = self.head_input(pieces)
        if len(states) == len(pieces):
            return self._logits_of(states, self.tensor([answer[0] for answer in self.answers]))
        logs = self.log_probabilities(states).unflatten(0, (len(pieces), -1))
        means = [logs[:, list(range(len(ids))), list(ids)].mean(1) for ids in self.answers]
        return torch.stack(means, dim=1)

"""The training loop of every deep learner."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil, isfinite
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tamis.errors import TamisError
from tamis.learning.model import ragged_index
from tamis.learning.task import Array, Progress
from tamis_workers.neural.batches import TooLittleMemory, epoch_batches, out_of_memory
from tamis_workers.neural.checkpoints import CHECKPOINTS, Checkpoints
from tamis_workers.neural.layouts import Inputs
from tamis_workers.neural.network import Network
from tamis_workers.neural.objectives import Objective, Targets


@dataclass(frozen=True)
class Lesson:
    """What a network is to learn."""

    inputs: Inputs
    targets: Targets
    objective: Objective
    side_loss: Callable[[], Tensor] | None = None
    side_share: float = 0.0


class Epoch(NamedTuple):
    number: int
    loss: float
    logits: Array
    """Of every output, as the network gave them just before it learnt from each."""


def train(
    network: Network,
    lesson: Lesson,
    rng: np.random.Generator,
    progress: Progress,
    checkpoints: Checkpoints | None = None,
) -> Generator[Epoch, None, None]:
    """Yields after each epoch, so that the caller can validate the network and stop early."""
    inputs, recipe = lesson.inputs, lesson.objective.recipe
    epochs = recipe.epochs_for(len(inputs.pieces))
    per_epoch = ceil(len(inputs.pieces) / recipe.batch_size)
    updates = epochs * per_epoch
    kept = np.ceil(np.arange(1, CHECKPOINTS + 1) * updates / CHECKPOINTS)

    network.wake()
    ids = chain.from_iterable(piece.ids for piece in inputs.pieces)
    network.unfreeze(ids, freeze_embeddings=recipe.freeze_embeddings)
    optimizer = _optimizer(network, lesson.objective)
    peaks = [group["lr"] for group in optimizer.param_groups]
    scaler = torch.amp.GradScaler(network.device.type, enabled=network.precision == torch.float16)
    values, weights = map(network.tensor, lesson.targets)
    seen = torch.zeros(len(values), len(lesson.objective.names), device=network.device)
    # One divisor for all batches: a batch of short texts has fewer words, not weightier ones.
    divisor = weights.numel() / per_epoch

    def gradients_of(batch: Array) -> Tensor:
        optimizer.zero_grad()
        total = seen.new_zeros(())
        for part in network.budget.parts(batch, inputs.lengths):
            outputs = network.tensor(ragged_index(inputs.starts, part)[0])
            logits = network([inputs.pieces[index] for index in part])
            losses = lesson.objective.losses(logits, values[outputs]) * weights[outputs]
            loss = losses.sum() / divisor
            scaler.scale((1 - lesson.side_share) * loss).backward()
            seen[outputs] = logits.detach()
            total += loss.detach()
        if lesson.side_loss:
            scaler.scale(lesson.side_share * lesson.side_loss()).backward()
        return total

    done = 0
    try:
        for number in range(1, epochs + 1):
            network.train()
            total = seen.new_zeros(())
            for batch in epoch_batches(inputs.lengths, recipe.batch_size, rng):
                progress(done / updates, f"Training, epoch {number} of {epochs}")
                total += network.budget.attempt(partial(gradients_of, batch))
                for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                    group["lr"] = peak * rate_share(done, updates, recipe.warmup)
                _update(optimizer, scaler)
                done += 1
                if checkpoints and done in kept:
                    checkpoints.add(network)
            if not isfinite(loss := total.item() / per_epoch):
                raise TamisError("Training diverged. Lower the option “learning_rate”.")
            yield Epoch(number, loss, seen.cpu().numpy().copy())
    finally:
        optimizer.zero_grad()
        network.eval()


def rate_share(done: int, updates: int, warmup: float) -> float:
    """Rises linearly during the warm-up, then falls linearly. No update is wasted at zero."""
    rising = int(warmup * updates)
    return (done + 1) / rising if done < rising else (updates - done) / (updates - rising)


def _optimizer(network: Network, objective: Objective) -> torch.optim.AdamW:
    recipe = objective.recipe
    head_rate = (recipe.head_learning_rate or recipe.learning_rate) * objective.spread
    head = set(network.head.parameters())
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for weights in network.trainable():
        rate = head_rate if weights in head else recipe.learning_rate
        decay = recipe.weight_decay if weights.dim() > 1 else 0.0
        groups.setdefault((rate, decay), []).append(weights)
    return torch.optim.AdamW(
        [
            {"params": group, "lr": lr, "weight_decay": decay}
            for (lr, decay), group in groups.items()
        ],
        fused=True,
    )


def _update(optimizer: torch.optim.AdamW, scaler: torch.amp.GradScaler) -> None:
    try:
        scaler.unscale_(optimizer)
        everything = [weights for group in optimizer.param_groups for weights in group["params"]]
        torch.nn.utils.clip_grad_norm_(everything, 1.0)
        scaler.step(optimizer)
        scaler.update()
    except RuntimeError as error:
        # The optimiser's state is as large with any batch.
        if out_of_memory(error):
            raise TooLittleMemory from error
        raise

"""A trained deep model: one network, or several whose logits are averaged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tamis.errors import TamisError
from tamis.learning.features.pool import Pool
from tamis.learning.model import Prediction
from tamis.learning.task import Array, Progress, Rows, ignore_progress
from tamis_workers.neural import storage
from tamis_workers.neural.checkpoints import gradient_variance
from tamis_workers.neural.dropout import shared_dropout
from tamis_workers.neural.layouts import Inputs
from tamis_workers.neural.member import Member
from tamis_workers.neural.objectives import Objective

_ITEMS_AT_ONCE = 2048

Report = Callable[[float], None]


@dataclass
class DeepModel:
    members: list[Member]
    objective: Objective
    training_notes: list[str] = field(default_factory=list)
    dynamics: tuple[Rows, Array] | None = None
    progress: Progress = ignore_progress
    """Hears of all later work, and can cancel it. Set it anew for each job that uses the model."""
    _truncated: tuple[int, int] = (0, 0)

    @property
    def notes(self) -> list[str]:
        """For the admin: what was cut or changed, in training and in the largest prediction."""
        read, cut = self._truncated
        window = self.members[0].tokens.window
        notes = [truncation_note(cut, read, "predicted", window)] if cut else []
        if any(member.network.budget.shrunk for member in self.members):
            notes.append("Memory ran short, so fewer items passed through the network at once.")
        return self.training_notes + notes

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        return self._predict(pool, rows, reporter(self.progress, "Predicting"))

    def dropout_samples(self, pool: Pool, rows: Rows, passes: int, seed: int) -> Iterator[Array]:
        for number in range(passes):
            report = _part(
                reporter(self.progress, f"Dropout pass {number + 1} of {passes}"), number, passes
            )
            yield self._predict(pool, rows, report, (seed, number)).probabilities

    def head_input(self, pool: Pool, rows: Rows) -> Array:
        """The first network's. A tagger's is the mean over an item's words."""
        member = self.members[0]
        network, done = member.network, 0
        vectors = np.zeros((len(rows), network.head.in_features), np.float32)
        for count, inputs, report in _chunks(
            member, pool, rows, reporter(self.progress, "Reading items")
        ):
            sizes = np.array([len(words) for words in inputs.words] or [1] * count)
            if inputs.pieces:
                states = network.infer(inputs, report, member.output_states)
                np.add.at(vectors, done + np.repeat(np.arange(count), sizes), states)
            vectors[done : done + count] /= sizes.clip(min=1)[:, None]
            done += count
        return vectors

    def gradient_variance(
        self, pool: Pool, rows: Rows, labels: Array, *, deviation: bool = False
    ) -> Array:
        """The first network's."""
        member = self.members[0]
        if member.checkpoints is None:
            raise TamisError(
                "This model has no training checkpoints: only a classifier that was just trained "
                "for a strategy that needs gradients has them. Run a new round."
            )
        scores, done = np.empty(len(rows)), 0
        for count, inputs, report in _chunks(
            member, pool, rows, reporter(self.progress, "Gradients")
        ):
            chunk = slice(done, done := done + count)
            scores[chunk] = gradient_variance(
                member.network,
                member.checkpoints,
                inputs,
                labels[chunk],
                report,
                deviation=deviation,
            )
        return scores

    def training_dynamics(self) -> tuple[Rows, Array]:
        if self.dynamics is None:
            raise TamisError("Only a classifier that was just trained has training dynamics.")
        return self.dynamics

    def save(self, folder: Path) -> None:
        storage.save(folder, self.members, self.objective, self.training_notes)

    def logits(
        self, pool: Pool, rows: Rows, report: Report, dropout: Sequence[int] | None = None
    ) -> tuple[Array, list[Array]]:
        """The weighted mean of the members' logits, and for a tagger each item's words."""
        each, nothing = [], np.empty((0, len(self.objective.names)), np.float32)
        for number, member in enumerate(self.members):
            logits, words, cut = [nothing], [], 0
            masks: AbstractContextManager[None] = nullcontext()
            if dropout is not None:
                masks = shared_dropout(member.network, [*dropout, number])
            own = _part(report, number, len(self.members))
            with masks:
                for _, inputs, chunk_report in _chunks(member, pool, rows, own):
                    if inputs.pieces:
                        logits.append(member.network.infer(inputs, chunk_report))
                    words += inputs.words
                    cut += inputs.truncated
            if len(self.members) > 1:
                member.network.park()
            self._truncated = max(self._truncated, (len(rows), cut))
            each.append(np.concatenate(logits))
        weights = np.array([member.weight for member in self.members], np.float32)
        return np.tensordot(weights / weights.sum(), np.stack(each), axes=1), words

    def _predict(
        self, pool: Pool, rows: Rows, report: Report, dropout: Sequence[int] | None = None
    ) -> Prediction:
        return self.objective.predict(*self.logits(pool, rows, report, dropout))


def reporter(progress: Progress, step: str) -> Report:
    return lambda share: progress(share, step)


def truncation_note(cut: int, read: int, which: str, window: int) -> str:
    return f"{cut:,} of {read:,} {which} items were cut to {window} tokens."


def _part(report: Report, number: int, count: int) -> Report:
    return lambda share: report(float(number + share) / count)


def _chunks(
    member: Member, pool: Pool, rows: Rows, report: Report
) -> Iterator[tuple[int, Inputs, Report]]:
    starts = range(0, len(rows), _ITEMS_AT_ONCE)
    for number, start in enumerate(starts):
        passages = pool.passages(rows[start : start + _ITEMS_AT_ONCE])
        yield len(passages), member.layout.read(passages), _part(report, number, len(starts))

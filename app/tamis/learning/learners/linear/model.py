"""The trained quick classifier, and its file."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from tamis.errors import TamisError
from tamis.learning.features.extract import FEATURE_VERSION
from tamis.learning.features.pool import Pool
from tamis.learning.learners.linear.decision import Decision
from tamis.learning.learners.linear.head import Head, Reader
from tamis.learning.learners.linear.inputs import Scaling
from tamis.learning.learners.linear.logistic import softmax
from tamis.learning.model import OutdatedModel, Prediction
from tamis.learning.task import Array, Rows, Task

_FORMAT = 1
_ARRAYS, _DESCRIPTION = "classifier.safetensors", "classifier.json"


class HeldOut(NamedTuple):
    """The imported head's logits for the items it trained on, from folds that did not."""

    ids: Array = np.empty(0, np.int64)
    """Sorted."""
    logits: Array = np.empty((1, 0), np.float32)

    def replacing(self, logits: Array, ids: Array) -> Array:
        if len(self.ids):
            places = self.ids.searchsorted(ids).clip(max=len(self.ids) - 1)
            found = self.ids[places] == ids
            logits[:, found] = self.logits[:, places[found]]
        return logits


@dataclass(frozen=True)
class Link:
    """How what was imported bears on the answer. Logits are (classes, items) throughout."""

    carry: Array
    """(classes, classes): turns the imported head's logits into logits of the answer."""
    given_shift: Array
    """(classes, given labels): what each given label adds to the logits of the answer."""
    given_share: Array
    """The share of answers that are to items with a given label; 0 for a weak signal."""

    def probabilities(self, logits: Array, imported: Array) -> Array:
        """From the text alone: averaged over the given labels that it might have had."""
        plain = softmax(logits)
        if not self.given_share:
            return plain
        odds = np.exp(self.given_shift)
        averaged = plain * (odds @ (softmax(imported) / (odds.T @ plain)))
        return self.given_share * averaged + (1 - self.given_share) * plain


@dataclass(frozen=True)
class Classifier:
    labels: tuple[str, ...]
    scaling: Scaling
    decision: Decision
    answered: Head | None
    """Trained on answers, to correct the imported head if there is one."""
    imported: Head | None
    """Trained on given labels or on the weak signal."""
    link: Link
    held_out: HeldOut = field(default_factory=HeldOut)
    """Not saved, as it grows with the pool."""
    renaming: Array | None = None
    """(current labels, labels): ones that map classes, if the labels changed since training."""

    @cached_property
    def _reader(self) -> Reader:
        return Reader([head for head in (self.imported, self.answered) if head], self.scaling)

    def _logits(self, pool: Pool, rows: Rows, held_out: bool) -> tuple[Array, Array]:
        """Those of the answer, before any given label is counted, and the imported head's."""
        logits = self._reader.logits(pool, rows)
        if self.imported is None:
            return logits[0], logits[0]
        imported = self.held_out.replacing(logits[0], pool.ids[rows]) if held_out else logits[0]
        return self.link.carry @ imported + (logits[1] if self.answered else 0), imported

    def probabilities(self, pool: Pool, rows: Rows, *, held_out: bool = False) -> Array:
        """(classes, rows)"""
        return self.link.probabilities(*self._logits(pool, rows, held_out))

    def predict(self, pool: Pool, rows: Rows) -> Prediction:
        probabilities = self.probabilities(pool, rows)
        values = self.decision.utilities(probabilities).argmax(axis=0)
        if self.renaming is not None:
            values = self.renaming.argmax(axis=0)[values]
            probabilities = self.renaming @ probabilities
        return Prediction(values, probabilities[values, np.arange(len(rows))], probabilities.T)

    def utilities(self, probabilities: Array) -> Array:
        """What choosing each label is worth, for probabilities of shape (items, labels)."""
        if self.renaming is not None:
            return probabilities
        return self.decision.utilities(probabilities.T).T

    def chance_wrong(self, pool: Pool, rows: Rows, given: Array) -> Array:
        """For each row, the chance that a reviewer would change its given label.

        Ask the model that `fit` returned: a loaded one trusts the labels it trained on too much.
        """
        if self.renaming is not None:
            return 1 - self.predict(pool, rows).probabilities[np.arange(len(rows)), given]
        logits, _ = self._logits(pool, rows, held_out=True)
        return 1 - softmax(logits + self.link.given_shift[:, given])[given, np.arange(len(rows))]

    def head_input(self, pool: Pool, rows: Rows) -> Array:
        """The dense inputs. The n-grams count only with no encoder, through their projection."""
        embedding = pool.embedding(rows)
        if len(self.scaling.embedding_mean):
            embedding = self.scaling.embedding(embedding)
        return np.hstack([embedding, self.scaling.context(pool.features.context[rows])])

    def save(self, folder: Path) -> None:
        arrays = {
            f"{name}.{key}": np.array(array, order="C")
            for name in _PARTS
            if (part := getattr(self, name))
            for key, array in vars(part).items()
        }
        save_file(arrays, folder / _ARRAYS)
        description = {"format": _FORMAT, "features": FEATURE_VERSION, "labels": self.labels}
        (folder / _DESCRIPTION).write_text(json.dumps(description), "utf-8")


_PARTS = {
    "scaling": Scaling,
    "decision": Decision,
    "answered": Head,
    "imported": Head,
    "link": Link,
}


def load(folder: Path, task: Task) -> Classifier:
    description = json.loads((folder / _DESCRIPTION).read_text("utf-8"))
    if (description["format"], description["features"]) != (_FORMAT, FEATURE_VERSION):
        raise OutdatedModel
    fields: dict[str, dict[str, Array]] = {name: {} for name in _PARTS}
    for key, array in load_file(folder / _ARRAYS).items():
        name, _, field_name = key.partition(".")
        fields[name][field_name] = array
    parts: dict[str, Any] = {
        name: _PARTS[name](**arrays) if arrays else None for name, arrays in fields.items()
    }
    labels = tuple(description["labels"])
    return Classifier(labels, renaming=_renaming(labels, task), **parts)


def _renaming(labels: tuple[str, ...], task: Task) -> Array | None:
    former = dict(task.former_labels)
    current = tuple(name if name in task.labels else former.get(name, name) for name in labels)
    if current == task.labels:
        return None
    if lost := [name for name in current if name not in task.labels]:
        raise TamisError(
            f"The model knows the label “{lost[0]}”, which the project no longer has. "
            "Run a round to train it anew."
        )
    return np.array([[name == label for name in current] for label in task.labels], np.float32)

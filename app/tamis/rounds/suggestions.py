"""What a round's model says of each item, kept in a file beside the model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from sqlalchemy.orm import Session

from tamis.kinds import Kind, Value, kind_of
from tamis.learning.model import Prediction
from tamis.learning.task import Array
from tamis.projects.models import Project
from tamis.rounds.models import Round
from tamis.rounds.service import serving_round

_FILE = "suggestions.npz"


def save_suggestions(folder: Path, ids: Array, prediction: Prediction) -> None:
    order = np.argsort(ids, kind="stable")
    values = prediction.values[order]
    arrays = {"ids": ids[order], "confidence": prediction.confidence[order].astype(np.float32)}
    if values.dtype == object:
        spans = [span for item_spans in values for span in item_spans]
        arrays["values"] = np.array(spans, np.int32).reshape(-1, 3)
        arrays["starts"] = np.cumsum([0, *map(len, values)])
    else:
        arrays["values"] = values.astype(np.int32)
    if prediction.mean is not None and prediction.deviation is not None:
        arrays["mean"] = prediction.mean[order].astype(np.float32)
        arrays["deviation"] = prediction.deviation[order].astype(np.float32)
    np.savez(folder / _FILE, allow_pickle=False, **arrays)


def kind_now(round_: Round, project: Project) -> Kind:
    """Reads a round's label numbers as today's names, which may have changed since."""
    task = round_.settings.task
    return kind_of(replace(task, labels=tuple(map(project.settings.kind.label_name, task.labels))))


@dataclass(frozen=True)
class Suggestions:
    kind: Kind
    ids: Array
    """Ascending."""
    confidence: Array
    values: Array
    starts: Array | None = None
    mean: Array | None = None
    deviation: Array | None = None

    @classmethod
    def serving(cls, db: Session, project: Project) -> Self | None:
        serving = serving_round(db, project)
        if serving is None or not (serving.folder / _FILE).exists():
            return None
        with np.load(serving.folder / _FILE) as arrays:
            return cls(kind_now(serving, project), **arrays)

    def places(self, item_ids: Array) -> Array:
        """Where each item stands in these arrays; -1 if it has no suggestion."""
        if not len(self.ids):
            return np.full(len(item_ids), -1)
        places = np.searchsorted(self.ids, item_ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == item_ids, places, -1)

    def values_at(self, places: Array) -> list[Value]:
        known = places[places >= 0]
        if self.starts is None:
            values = self.values[known]
        else:
            runs = (self.values[self.starts[at] : self.starts[at + 1]] for at in known)
            values = np.fromiter(runs, object, len(known))
        found = iter(self.kind.from_array(values))
        return [next(found) if place >= 0 else None for place in places.tolist()]

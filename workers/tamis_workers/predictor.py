"""A stored model, ready to read new texts: a project's serving one, or a downloaded one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from tamis.database.engine import reading
from tamis.errors import Conflict, TamisError
from tamis.kinds import Kind, Value, kind_of
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Model
from tamis.learning.options import look_up
from tamis.learning.task import Passage, Progress, Rows, Task, ignore_progress
from tamis.projects.models import Project
from tamis.rounds.packaging import MANIFEST, VERSION
from tamis.rounds.service import serving_model
from tamis.rounds.suggestions import kind_now
from tamis_workers.encoders import encoder_named

Suggestion = tuple[Value, float]
"""With its confidence."""


@dataclass(frozen=True)
class Predictor:
    model: Model
    task: Task
    """As it was trained."""
    kind: Kind
    """Gives its labels their present names."""
    encoder: str
    encoder_revision: str | None
    """That of the features it reads: empty for n-grams alone, None for a deep model."""

    @property
    def notes(self) -> list[str]:
        return [note for note in getattr(self.model, "notes", []) if "predicted" in note]

    def watch(self, progress: Progress) -> None:
        """A deep model reports to the job that is using it now."""
        if hasattr(self.model, "progress"):
            self.model.progress = progress

    def read(self, passages: Sequence[Passage]) -> list[Suggestion]:
        if not passages:
            return []
        encoder = None
        if self.encoder_revision:
            encoder = encoder_named(self.encoder, self.task)
            if encoder is None or encoder.revision != self.encoder_revision:
                raise Conflict(
                    f"The encoder “{self.encoder}” is not the one that this model was trained "
                    "with. Use that one, or run a new round."
                )
        return self.read_rows(
            Pool.from_passages(passages, self.task, encoder), np.arange(len(passages))
        )

    def read_rows(self, pool: Pool, rows: Rows) -> list[Suggestion]:
        if not len(rows):
            return []
        prediction = self.model.predict(pool, rows)
        values = self.kind.from_array(prediction.values)
        return list(zip(values, prediction.confidence.tolist(), strict=True))


@lru_cache(maxsize=1)
def _load(learner: str, folder: Path, task: Task) -> Model:
    return LEARNERS[learner].load(folder, task)


def serving_predictor(project_id: int, progress: Progress = ignore_progress) -> Predictor:
    with reading() as db:
        project = db.get_one(Project, project_id)
        serving = serving_model(db, project)
        settings = serving.settings
    predictor = Predictor(
        _load(serving.learner, serving.folder / "model", settings.task),
        settings.task,
        kind_now(serving, project),
        settings.encoder,
        None if LEARNERS[serving.learner].deep else serving.encoder_revision,
    )
    predictor.watch(progress)
    return predictor


@contextmanager
def open_package(path: Path, encoder: str | None = None) -> Iterator[Predictor]:
    with TemporaryDirectory() as scratch:
        folder = path if path.is_dir() else Path(scratch)
        try:
            if folder != path:
                with ZipFile(path) as archive:
                    archive.extractall(folder)
            predictor = _unpacked(folder, json.loads((folder / MANIFEST).read_bytes()), encoder)
        except (BadZipFile, FileNotFoundError, KeyError, TypeError, ValueError) as error:
            raise TamisError(
                f"{path} is not a whole Tamis model. Download it from the project’s Model page."
            ) from error
        yield predictor


def _unpacked(folder: Path, manifest: dict[str, Any], encoder: str | None) -> Predictor:
    if manifest["version"] > VERSION:
        raise TamisError("This model is from a newer Tamis. Upgrade to run it.")
    task = Task(**{name: _frozen(value) for name, value in manifest["task"].items()})
    learner = look_up(LEARNERS, manifest["learner"], "learner")
    return Predictor(
        learner.load(folder / "model", task),
        task,
        kind_of(replace(task, labels=tuple(manifest["labels"]))),
        encoder or manifest["encoder"],
        None if learner.deep else manifest["encoder_revision"],
    )


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value

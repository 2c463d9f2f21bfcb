"""Applies the serving model to texts that are not in the pool."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tamis.database.engine import reading
from tamis.errors import Conflict
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Model
from tamis.learning.task import Passage, Task
from tamis.projects.models import Project
from tamis.rounds.service import serving_round
from tamis.rounds.suggestions import kind_now
from tamis_workers.encoders import encoder_named
from tamis_workers.running import Run


@lru_cache(maxsize=1)
def _load(learner: str, folder: Path, task: Task) -> Model:
    return LEARNERS[learner].load(folder, task)


def run(job: Run) -> list[dict[str, Any]]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        serving = serving_round(db, project)
        if serving is None or not serving.has_model:
            raise Conflict("There is no model yet. Label a few items first.")
        settings = serving.settings
    model = _load(serving.learner, serving.folder / "model", settings.task)
    encoder = None
    if serving.encoder_revision and not LEARNERS[serving.learner].deep:
        encoder = encoder_named(settings.encoder, settings.task)
        if encoder is None or encoder.revision != serving.encoder_revision:
            raise Conflict("The encoder has changed since this model was trained. Run a round.")
    passages = [Passage(*passage) for passage in job.payload["passages"]]
    pool = Pool.from_passages(passages, settings.task, encoder)
    prediction = model.predict(pool, np.arange(len(pool)))
    values = kind_now(serving, project).from_array(prediction.values)
    return [
        {"value": value, "confidence": confidence}
        for value, confidence in zip(values, prediction.confidence.tolist(), strict=True)
    ]

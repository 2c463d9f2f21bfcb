"""Applies the serving model to texts that are not in the pool."""

from typing import Any

from tamis.learning.task import Passage
from tamis_workers.predictor import serving_predictor
from tamis_workers.running import Run


def run(job: Run) -> list[dict[str, Any]]:
    passages = [Passage(*passage) for passage in job.payload["passages"]]
    said = serving_predictor(job.project_id, job.progress).read(passages)
    return [{"value": value, "confidence": confidence} for value, confidence in said]

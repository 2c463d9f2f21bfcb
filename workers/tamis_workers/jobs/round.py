"""Retrains, rescores the pool and refills the queue."""

import random
from typing import Any

from tamis.database.engine import reading
from tamis.projects.models import Project
from tamis.rounds.service import repair_features
from tamis_workers.rounds import Setup, play
from tamis_workers.running import Run
from tamis_workers.snapshot import take_snapshot


def run(job: Run) -> dict[str, Any] | None:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        if project.settings.slow != (job.job.queue == "deep"):
            return None  # The change of method asks for a round of its own.
        encoded = project.encoder_revision is not None
        setup = Setup.of(db, take_snapshot(db, project), project.settings) if encoded else None
    if setup is None:
        _wait_for_features(job)
        return None
    number = play(job, setup, random.getrandbits(32))
    return {"round": number} if number else None


def _wait_for_features(job: Run) -> None:
    """Encoding asks for a round of its own, but a first one that failed must begin again."""
    with job.changing_project() as (db, project):
        if project.items:
            repair_features(db, project)

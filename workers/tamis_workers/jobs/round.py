"""Retrains, rescores the pool and refills the queue."""

import random
from typing import Any

from tamis.database.engine import reading
from tamis.projects.models import Project
from tamis_workers.rounds import Setup, play
from tamis_workers.running import Run
from tamis_workers.snapshot import take_snapshot


def run(job: Run) -> dict[str, Any] | None:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        if project.encoder_revision is None or project.settings.slow != (job.job.queue == "deep"):
            return None  # Encoding, or the change of method, asks for a round of its own.
        setup = Setup.of(db, take_snapshot(db, project), project.settings)
    number = play(job, setup, random.getrandbits(32))
    return {"round": number} if number else None

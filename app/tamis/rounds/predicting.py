"""Asks a worker what the serving model says of new texts."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from tamis.config import config
from tamis.database.engine import reading
from tamis.errors import TooLarge, Unavailable
from tamis.jobs.models import Job, JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, enqueue, live_workers
from tamis.learning.learners.table import LEARNERS
from tamis.learning.task import Passage
from tamis.projects.models import Project
from tamis.rounds.service import serving_model

PREDICT = JobKind("predict", Queue.QUICK, "Trying the model")
# A network would hold up quick rounds, and on the deep queue it would wait for a whole training.
_PREDICT_DEEP = JobKind(PREDICT.name, Queue.BULK, PREDICT.title)

_PATIENCE_SECONDS = 120


def predict(db: Session, project: Project, passages: Sequence[Passage]) -> list[dict[str, Any]]:
    """Commits, since the job must start before this returns."""
    most = config().max_characters
    if any(len(passage.text) > most for passage in passages):
        raise TooLarge(f"A text may have at most {most:,} characters.")
    kind = _PREDICT_DEEP if LEARNERS[serving_model(db, project).learner].deep else PREDICT
    if not live_workers(db, kind.queue):
        raise Unavailable(f"No worker is running for the {kind.queue} queue. Start `tamis worker`.")
    job_id = enqueue(db, kind, project.id, {"passages": list(map(list, passages))}).id
    db.commit()
    job = _wait_for(job_id)
    # The texts were only lent.
    db.execute(delete(Job).where(Job.id == job_id))
    db.commit()
    if job is None or job.state != JobState.DONE:
        cause = (job and job.error) or "The worker did not answer in time. Try again."
        raise Unavailable(cause)
    return job.result


def _wait_for(job_id: int) -> Job | None:
    started = time.monotonic()
    while (waited := time.monotonic() - started) < _PATIENCE_SECONDS:
        time.sleep(0.01 + waited / 50)
        with reading() as db:
            job = db.get(Job, job_id)
        if job is None or not job.active:
            return job
    return None

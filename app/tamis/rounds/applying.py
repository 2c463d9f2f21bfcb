"""Asks for the serving model's suggestions on the whole pool, or on a new file."""

import shutil
from pathlib import Path
from secrets import token_hex
from typing import IO

from sqlalchemy import delete
from sqlalchemy.orm import Session

from tamis.errors import TamisError
from tamis.jobs.models import ACTIVE, Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, cancel, enqueue, lane_key
from tamis.learning.learners.table import LEARNERS
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.rounds.service import serving_model

APPLY = JobKind("apply_model", Queue.BULK, "Applying the model")
_APPLY_SLOWLY = JobKind(APPLY.name, Queue.DEEP, APPLY.title)

FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSONL", "parquet": "Parquet"}
UPLOAD, RESULT = "upload", "result"

# Encoding more than this would hold up imports.
_LARGEST_BULK_FILE = 1024**2


def folder_of(project: Project, name: str) -> Path:
    return project.folder / "applied" / name


def start(
    db: Session, project: Project, format: str, file: tuple[str, IO[bytes]] | None = None
) -> Job:
    """Copying a file takes time, so call it before the first statement of a transaction."""
    if format not in FORMATS:
        raise TamisError(f"“{format}” is not a format on offer. Use {', '.join(FORMATS)}.")
    folder, size = folder_of(project, token_hex(8)), 0
    folder.mkdir(parents=True)
    try:
        if file:
            with (folder / UPLOAD).open("wb") as stored:
                shutil.copyfileobj(file[1], stored, 1 << 20)
                size = stored.tell()
        project = lock(db, project.id)
        slow = LEARNERS[serving_model(db, project).learner].deep or size > _LARGEST_BULK_FILE
        discard(db, project, keep=folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    payload = {"folder": folder.name, "format": format, "file": file[0][-200:] if file else None}
    return enqueue(db, _APPLY_SLOWLY if slow else APPLY, project.id, payload, lane=APPLY.name)


def discard(db: Session, project: Project, keep: Path | None = None) -> None:
    """A project keeps only its latest result."""
    for job in active_jobs(db, project.id):
        if job.kind == APPLY.name:
            cancel(db, job)
    ended = Job.state.not_in(ACTIVE)
    db.execute(delete(Job).where(Job.lane == lane_key(project.id, APPLY.name), ended))
    for folder in set(project.folder.glob("applied/*")) - {keep}:
        shutil.rmtree(folder, ignore_errors=True)

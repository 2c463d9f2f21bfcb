"""Erases an item from the database at once. A job then takes it out of the project's files."""

import shutil
from hashlib import blake2b

from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.models import JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, enqueue
from tamis.labelling.resolution import items_of
from tamis.pools import export_files, search
from tamis.pools.imports import IMPORT
from tamis.pools.removing import remove_items
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.rounds import applying

FORGET = JobKind("forget_item", Queue.BULK, "Erasing an item from the files")


def fingerprint(project: Project, text: str) -> str:
    """Lets the job recognise a text that it must not store."""
    return blake2b(text.encode(), digest_size=16, salt=project.salt.encode()).hexdigest()


def erase(db: Session, project_id: int, item_id: int) -> None:
    project = lock(db, project_id)
    [item] = items_of(db, project, [item_id])
    active = active_jobs(db, project_id)
    if any(job.kind == IMPORT.name for job in active):
        raise Conflict("An import is under way, and may hold this text. Let it end, or cancel it.")
    # These may have read the text already, and have yet to write what they made of it.
    readers = [job for job in active if job.state == JobState.RUNNING and job.queue != Queue.DEEP]
    payload = {
        "item_id": item_id,
        "fingerprint": fingerprint(project, item.text),
        "length": len(item.text),
        "wait_for": [[job.id, job.claim] for job in readers if job.kind != FORGET.name],
    }
    search.wipe(db, project_id, item_id)
    remove_items(db, project, [item_id])
    project.label_version += 1
    enqueue(db, FORGET, project_id, payload, lane="forget")
    # One text cannot be cut out of a workbook or a zip, so these files go whole.
    export_files.discard(db, project)
    applying.discard(db, project)
    shutil.rmtree(project.folder / "imports", ignore_errors=True)

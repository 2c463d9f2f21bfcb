"""Receives files, and starts their import."""

import shutil
from pathlib import Path
from secrets import token_hex
from typing import IO

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.models import Job, JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, enqueue
from tamis.pools.models import Import
from tamis.pools.plan import Plan
from tamis.pools.staging import UPLOAD
from tamis.projects.locking import lock
from tamis.projects.models import Project

IMPORT = JobKind("import_file", Queue.BULK, "Importing a file")


def refuse_archived(db: Session, project_id: int) -> None:
    """Takes the project's lock."""
    if lock(db, project_id).archived:
        raise Conflict("This project is archived. Reopen it in its settings to import.")


def folder_of(project: Project, upload: Import) -> Path:
    return project.folder / "imports" / upload.stored_name


def receive(db: Session, project: Project, name: str | None, content: IO[bytes]) -> Import:
    """Copying takes time, so call it before the first statement of a transaction."""
    upload = Import(project_id=project.id, file_name=(name or "")[-200:], stored_name=token_hex(8))
    folder = folder_of(project, upload)
    folder.mkdir(parents=True)
    try:
        with (folder / UPLOAD).open("wb") as stored:
            shutil.copyfileobj(content, stored, 1 << 20)
        refuse_archived(db, project.id)
        db.add(upload)
        db.flush()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return upload


def job_of(db: Session, upload: Import) -> Job | None:
    return db.get(Job, upload.job_id) if upload.job_id else None


def can_start(db: Session, project: Project, upload: Import) -> bool:
    job = job_of(db, upload)
    retry = job is None or job.state == JobState.FAILED
    return retry and (folder_of(project, upload) / UPLOAD).exists()


def waiting(db: Session, project: Project) -> Import | None:
    """The latest upload, if it was left at its preview."""
    mine = select(Import).where(Import.project_id == project.id)
    last = db.scalar(mine.order_by(Import.id.desc()).limit(1))
    return last if last and not last.job_id and can_start(db, project, last) else None


def start(db: Session, project: Project, upload: Import, plan: Plan) -> Job:
    refuse_archived(db, project.id)
    db.refresh(upload)
    if not can_start(db, project, upload):
        raise Conflict("This import has been started already. Upload the file again to repeat it.")
    payload = {"import_id": upload.id, "plan": plan.model_dump()}
    job = enqueue(db, IMPORT, project.id, payload, lane="import")
    upload.job_id = job.id
    return job


def try_again(db: Session, project: Project, upload: Import, *, skip_bad_rows: bool) -> Job:
    """Starts a failed import again. Items that it had added count as already here."""
    failed = job_of(db, upload)
    plan = Plan(**failed.payload["plan"]) if failed else Plan()
    plan.skip_bad_rows |= skip_bad_rows
    return start(db, project, upload, plan)


def discard(db: Session, project: Project, upload: Import) -> None:
    if job := job_of(db, upload):
        if job.state != JobState.FAILED:
            raise Conflict("This import has been started. Cancel it instead.")
        db.delete(job)
    db.delete(upload)
    shutil.rmtree(folder_of(project, upload), ignore_errors=True)


def imports_of(db: Session, project: Project) -> list[tuple[Import, Job | None]]:
    mine = select(Import, Job).outerjoin(Job, Job.id == Import.job_id)
    newest = mine.where(Import.project_id == project.id).order_by(Import.id.desc()).limit(20)
    return [(upload, job) for upload, job in db.execute(newest)]

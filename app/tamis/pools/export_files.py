"""Exports that a job writes to a file, which is offered only once it is whole."""

import shutil
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tamis.jobs.models import ACTIVE, Job, JobState
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, cancel, enqueue
from tamis.pools import export
from tamis.projects.models import Project

EXPORT = JobKind("export_file", Queue.BULK, "Exporting")


def folder_of(project: Project) -> Path:
    return project.folder / "exports"


def path_of(project: Project, job: Job) -> Path:
    return folder_of(project) / str(job.id)


def latest(db: Session, project: Project) -> Job | None:
    exports = select(Job).where(Job.project_id == project.id, Job.kind == EXPORT.name)
    return db.scalar(exports.order_by(Job.id.desc()).limit(1))


def version_of(project: Project) -> list[int]:
    return [project.pool_version, project.label_version, project.answers]


def is_outdated(project: Project, job: Job | None) -> bool:
    """Whether items, labels or answers have changed since a finished export began."""
    return bool(
        job and job.state == JobState.DONE and job.result.get("version") != version_of(project)
    )


def start(db: Session, project: Project, rows: export.Rows, format: str) -> Job:
    export.check_format(project, format)
    discard(db, project)
    return enqueue(db, EXPORT, project.id, {"rows": rows, "format": format}, lane="export")


def discard(db: Session, project: Project) -> None:
    """A project keeps only its latest export."""
    exports = (Job.project_id == project.id) & (Job.kind == EXPORT.name)
    for job in db.scalars(select(Job).where(exports, Job.state.in_(ACTIVE))).all():
        cancel(db, job)
    db.execute(delete(Job).where(exports, Job.state.not_in(ACTIVE)))
    shutil.rmtree(folder_of(project), ignore_errors=True)

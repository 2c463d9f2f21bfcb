"""Archiving and deleting projects."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from tamis.accounts.models import Link
from tamis.errors import Conflict, TamisError
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, cancel, enqueue
from tamis.names import name_key
from tamis.pools.erasing import FORGET
from tamis.projects.locking import lock
from tamis.projects.models import Member

DELETE = JobKind("delete_project", Queue.BULK, "Deleting a project")


def set_archived(db: Session, project_id: int, archived: bool) -> None:
    lock(db, project_id).archived = archived


def delete_if_empty(db: Session, project_id: int) -> None:
    """With no texts to lose, nobody has to type its name."""
    project = lock(db, project_id)
    if project.items or active_jobs(db, project_id):
        raise Conflict("This project is in use by now. Delete it in its settings.")
    delete_project(db, project_id, project.name)


def delete_project(db: Session, project_id: int, typed_name: str) -> None:
    """With no members it is out of everyone's reach at once. A job removes the rest."""
    project = lock(db, project_id)
    if name_key(typed_name) != name_key(project.name):
        raise TamisError(f"To delete this project, type its name: {project.name}")
    project.archived = True
    for job in active_jobs(db, project_id):
        if job.kind != FORGET.name:
            cancel(db, job)
    db.execute(delete(Link).where(Link.project_id == project_id))
    db.execute(delete(Member).where(Member.project_id == project_id))
    # The job belongs to no project, so that it outlives this one.
    enqueue(db, DELETE, None, {"project_id": project_id})

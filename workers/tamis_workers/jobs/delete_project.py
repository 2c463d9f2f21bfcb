"""Removes a deleted project, in short transactions so that other projects go on."""

import shutil
import time

from sqlalchemy import delete, func, select, update

from tamis.accounts.models import IMPORTED, User
from tamis.config import config
from tamis.database.engine import writing
from tamis.jobs.models import Job, JobState
from tamis.pools import search
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis_workers.running import Pause, Run

_SLICE_SECONDS = 2
_ITEMS_AT_ONCE = 500
_WAIT_SECONDS = 0.2


def run(job: Run) -> None:
    project_id = job.payload["project_id"]
    # A job that is still running could write files again.
    if _stop_jobs(project_id):
        time.sleep(_WAIT_SECONDS)
        raise Pause
    folder = config().project_dir(project_id)
    if folder.exists():
        shutil.rmtree(folder)
    while _remove_some_items(project_id):
        if job.seconds > _SLICE_SECONDS:
            raise Pause
    key = f"{IMPORTED}{project_id} "
    known_from_files = func.substr(User.name_key, 1, len(key)) == key
    with writing() as db:
        db.execute(delete(Project).where(Project.id == project_id))
        db.execute(delete(User).where(known_from_files))


def _stop_jobs(project_id: int) -> bool:
    """Returns whether any is still running."""
    its = Job.project_id == project_id
    with writing() as db:
        db.execute(delete(Job).where(its, Job.state != JobState.RUNNING))
        stop = update(Job).where(its).values(cancel_requested=True)
        return bool(db.scalars(stop.returning(Job.id)).all())


def _remove_some_items(project_id: int) -> bool:
    some = select(Item.id).where(Item.project_id == project_id).order_by(Item.id.desc())
    with writing() as db:
        ids = db.scalars(some.limit(_ITEMS_AT_ONCE)).all()
        search.remove(db, project_id, ids)
        db.connection().execute(delete(Item).where(Item.id.in_(ids)))
    # Writers that are waiting for SQLite's lock look every millisecond.
    time.sleep(0.003)
    return bool(ids)

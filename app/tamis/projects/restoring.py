"""Puts a backup in the place of this installation, even while it runs."""

import shutil
from pathlib import Path
from secrets import randbelow

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from tamis.accounts.models import User
from tamis.config import config
from tamis.database import backup
from tamis.database.engine import reading, writing
from tamis.database.migrate import backup_path
from tamis.errors import Conflict
from tamis.jobs.models import Job, JobState, Worker
from tamis.pools.search import request_indexing
from tamis.projects.models import Project
from tamis.rounds.service import request_encoding


def restore(path: Path, *, replace: bool) -> Path | None:
    """Returns where the data that was replaced is kept, if there was any."""
    kept = None
    with backup.open_backup(path) as archive:
        with reading() as db:
            in_use = db.scalar(select(User.id).limit(1)) is not None
        if in_use and not replace:
            raise Conflict("This installation already holds data. Add --replace to replace it.")
        if in_use:
            backup.write_backup(kept := backup_path("before-restore.zip"))
        scratch, projects = config().data_dir / "restoring", config().data_dir / "projects"
        unpacked = backup.unpack_files(archive, scratch)
        with writing() as db:
            backup.restore_tables(db.connection(), archive)
            _resume_work(db)
            # Last before the commit, so that no worker sees new rows with old files.
            if projects.exists():
                projects.rename(scratch / "replaced")
            unpacked.rename(projects)
    shutil.rmtree(scratch)
    return kept


def _resume_work(db: Session) -> None:
    """Workers that are running hold claims and caches from before, and none may stay valid."""
    leap = 1_000_000 + randbelow(1_000_000)
    db.execute(delete(Worker))
    running = update(Job).where(Job.state == JobState.RUNNING)
    db.execute(running.values(state=JobState.QUEUED, claim=Job.claim + leap))
    for project in db.scalars(select(Project)).all():
        project.pool_version += leap
        if project.items:
            request_encoding(db, project)
            request_indexing(db, project.id)

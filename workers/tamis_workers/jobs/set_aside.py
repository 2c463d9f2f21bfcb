"""Sets many answers aside, or restores them, in short transactions."""

from tamis.database.engine import writing
from tamis.projects.locking import lock
from tamis.team.aside import ANSWERS_AT_ONCE, move_next
from tamis_workers.running import Cancelled, Pause, Run

_SLICE_SECONDS = 5


def run(job: Run) -> None:
    try:
        _move(job)
    except Cancelled:
        _move_back(job)
        raise


def _move(job: Run) -> None:
    user, aside = job.payload["user"], job.payload["aside"]
    while job.payload["after"] is not None:
        if job.seconds > _SLICE_SECONDS:
            raise Pause
        with job.changing_project() as (db, project):
            after = move_next(db, project, user, aside=aside, after=job.payload["after"])
            moved = job.payload["moved"] + ANSWERS_AT_ONCE
            payload = job.payload | {"after": after, "moved": moved}
            job.report(db, payload=payload, progress=moved / max(moved, job.payload["total"]))
        job.payload = payload


def _move_back(job: Run) -> None:
    """Leaves nobody's answers half counted."""
    user, aside = job.payload["user"], not job.payload["aside"]
    after = 0 if job.payload["moved"] else None
    while after is not None:
        with writing() as db:
            after = move_next(db, lock(db, job.project_id), user, aside=aside, after=after)

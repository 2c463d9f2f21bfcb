"""Puts a finished round into service."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tamis.database.engine import copy_rows
from tamis.database.schema import to_json
from tamis.jobs.service import active_jobs
from tamis.kinds import Value
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis.rounds.models import QueueEntry, Round
from tamis.rounds.service import forget_stopped_rounds, serving_round

# A page or a prediction may still be reading a folder that was replaced a moment ago.
_FOLDER_GRACE_SECONDS = 10


def publish(db: Session, project: Project, new: Round, picks: Sequence[tuple[int, Value]]) -> bool:
    """Swaps model and queue at once, under the project's lock. A stale round is refused."""
    old = serving_round(db, project)
    if new.settings.method != project.settings.method or new.settings.task != project.settings.task:
        return False
    if old and old.label_version > new.label_version and old.learner == new.learner:
        return False
    new.number = old.number + 1 if old else 1
    new.milestone = _is_milestone(db, new)
    db.add(new)
    if old and not old.milestone:
        db.delete(old)
    db.execute(delete(QueueEntry).where(QueueEntry.project_id == project.id))
    # An item may have been erased while the round ran.
    present = set(db.scalars(select(Item.id).where(Item.id.in_([id_ for id_, _ in picks]))))
    entries = [
        (project.id, rank, item_id, to_json(suggestion))
        for rank, (item_id, suggestion) in enumerate(picks)
        if item_id in present
    ]
    copy_rows(
        db, QueueEntry.__tablename__, ("project_id", "rank", "item_id", "suggestion"), entries
    )
    project.round_id = new.id
    forget_stopped_rounds(db, project)
    return True


def _is_milestone(db: Session, new: Round) -> bool:
    """Steps of 25 labels, or 5% when that is more, keep the trail short at any size."""
    milestones = (Round.project_id == new.project_id) & Round.milestone
    last = db.scalar(select(func.max(Round.labelled)).where(milestones))
    return last is None or new.labelled >= last + max(25, last // 20)


def trail(db: Session, project: Project) -> list[Round]:
    return list(db.scalars(select(Round).where(Round.project_id == project.id).order_by(Round.id)))


def folder_name(job_id: int) -> str:
    """It names the job, so that others can tell whether the folder is still being written."""
    return f"{job_id}-{token_hex(6)}"


def unused_folders(db: Session, project: Project, keep: set[str]) -> list[Path]:
    """Call it under the project's lock, so that no round begins to serve meanwhile."""
    writing = {str(job.id) for job in active_jobs(db, project.id)}
    unused = []
    for folder in (project.folder / "rounds").iterdir():
        with suppress(FileNotFoundError):
            if folder.name in keep:
                os.utime(folder)
            elif folder.name.partition("-")[0] not in writing and (
                folder.stat().st_mtime < time.time() - _FOLDER_GRACE_SECONDS
            ):
                unused.append(folder)
    return unused

"""Applies a changed overlap or resolution rule to the items that have been read."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, enqueue_once
from tamis.labelling.resolution import items_of, resolve_all
from tamis.pools.models import TAKEN, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.projects.settings import Settings
from tamis.rounds.service import gather_round

APPLY_RULES = JobKind("apply_rules", Queue.BULK, "Applying the team’s rules to earlier answers")

BEFORE_ALL = -DRAW_RANGE - 1
ITEMS_AT_ONCE = 500


def terms(settings: Settings) -> tuple[int, float, str]:
    return settings.overlap, settings.overlap_share, settings.adjacent_scores


def apply(db: Session, project: Project) -> None:
    """Call it under the project's lock. A job does whatever is too much for one request."""
    if apply_to_next(db, project, BEFORE_ALL) is not None:
        enqueue_once(db, APPLY_RULES, project.id, lane="rules")


def apply_to_next(db: Session, project: Project, after: int) -> int | None:
    """Works through the items in the order of their draws. Returns where to go on, if anywhere."""
    left = (Item.project_id == project.id) & TAKEN & (Item.draw > after)
    last = db.scalar(
        select(Item.draw).where(left).order_by(Item.draw).offset(ITEMS_AT_ONCE).limit(1)
    )
    ids = db.scalars(
        select(Item.id).where(left, Item.draw <= (DRAW_RANGE if last is None else last))
    )
    version = project.label_version
    resolve_all(db, project, items_of(db, project, ids))
    if project.label_version > version:
        gather_round(db, project)
    return last

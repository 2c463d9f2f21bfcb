"""The random slices that training never sees.

An item's *draw* is a salted hash of its normalised text, so it is random, fixed, and the same for
every copy of that text. Slices are ranges of draws:

    imported test set | audit           | training                 | validation
    below 0           | up to audit_end | up to validation_start   | the rest

Audit items are handed out from the lowest draw up, so those answered are a uniform sample.
"""

from collections.abc import Callable
from hashlib import blake2b

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from tamis.kinds.base import name_key
from tamis.labelling.models import Assignment, Purpose
from tamis.pools.models import TAKEN, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.projects.settings import Settings

MOST_AUDIT_ITEMS = 600


def drawer(project: Project) -> Callable[[str], int]:
    """The function from a text to its draw in this project."""
    salt = project.salt.encode()

    def draw(text: str) -> int:
        hashed = blake2b(name_key(text).encode(), digest_size=8, salt=salt).digest()
        return int.from_bytes(hashed) >> 2

    return draw


def held_out(draw: int) -> int:
    """The draw of the same text as part of an imported test set."""
    return ~draw


def in_training(project: Project) -> ColumnElement[bool]:
    return (Item.draw >= project.audit_end) & (Item.draw < project.validation_start)


def audit_terms(settings: Settings) -> tuple[float, bool]:
    """The share to reserve, and whether the audit is closed."""
    # Random picks are a uniform sample already, and cross-validation wastes none of them.
    return 0 if settings.strategy == "random" else settings.audit_share, settings.audit_closed


def reserve_audit(db: Session, project: Project, incoming: int = 0) -> None:
    """Sizes the audit slice for the items to be labelled, with those about to be imported."""
    share, closed = audit_terms(project.settings)
    pool_size = max(1, project.items - project.footnoted + incoming)
    project.audit_end = int(DRAW_RANGE * min(share, MOST_AUDIT_ITEMS / pool_size))
    if closed:
        release_audit(db, project)


def audit_frontier(db: Session, project: Project) -> int:
    """The draw below which the audit has been handed out."""
    highest = db.scalar(
        select(func.max(Item.draw))
        .join(Assignment)
        .where(Item.project_id == project.id, TAKEN, Item.draw < project.audit_end)
        .where(Assignment.purpose == Purpose.AUDIT)
    )
    return 0 if highest is None else highest + 1


def release_audit(db: Session, project: Project) -> None:
    """Gives the unused reserve back to training."""
    project.audit_end = audit_frontier(db, project)

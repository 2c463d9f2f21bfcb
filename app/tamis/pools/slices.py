"""The random slices that training never sees.

An item's *draw* is a salted hash of its normalised text, so it is random, fixed, and the same for
every copy of that text. Slices are ranges of draws:

    imported test set | audit           | training                 | validation
    below 0           | up to audit_end | up to validation_start   | the rest

Audit items are handed out from the lowest draw up, so all items below the frontier are a uniform
sample. A label beyond it was chosen by someone or something, and never counts.
"""

from collections.abc import Callable
from hashlib import blake2b

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from tamis.labelling.models import Assignment, Purpose
from tamis.names import name_key
from tamis.pools.models import TAKEN, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.projects.settings import Settings
from tamis.quality.steering import wholly_random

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


def in_audit(project: Project) -> ColumnElement[bool]:
    return (Item.draw >= 0) & (Item.draw < project.audit_end)


def in_training(project: Project) -> ColumnElement[bool]:
    return (Item.draw >= project.audit_end) & (Item.draw < project.validation_start)


def audit_terms(settings: Settings) -> tuple[float, bool, bool]:
    """The settings that `reserve_audit` depends on."""
    return settings.audit_share, settings.audit_closed, settings.strategy == "random"


def reserve_audit(db: Session, project: Project, incoming: int = 0) -> None:
    """Sizes the audit slice for the items to be labelled, with those about to be imported."""
    # Random picks are a uniform sample already, and cross-validation wastes none of them.
    share = 0 if wholly_random(db, project) else project.settings.audit_share
    # A smaller share must not throw away the sample that people have labelled.
    handed_out = audit_frontier(db, project) if share and not incoming else 0
    pool_size = max(1, project.items - project.footnoted + incoming)
    project.audit_end = max(handed_out, int(DRAW_RANGE * min(share, MOST_AUDIT_ITEMS / pool_size)))
    if project.settings.audit_closed:
        release_audit(db, project)


def audit_frontier(db: Session, project: Project) -> int:
    """The draw below which the audit has been handed out."""
    highest = db.scalar(
        select(func.max(Item.draw))
        .join(Assignment)
        .where(Item.project_id == project.id, TAKEN, in_audit(project))
        .where(Assignment.purpose == Purpose.AUDIT)
    )
    return 0 if highest is None else highest + 1


def release_audit(db: Session, project: Project) -> None:
    """Gives the unused reserve back to training."""
    project.audit_end = audit_frontier(db, project)

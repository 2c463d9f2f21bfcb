"""Keeps every copy of an imported test set's texts in its slice, and no other text."""

from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from tamis.jobs.models import Job
from tamis.pools import slices
from tamis.pools.models import EVER_LABELLED, FRESH, TAKEN, Import, Item
from tamis.projects.models import Project


def draws(db: Session, project: Project) -> set[int]:
    """The draws that the test set's texts would have outside it."""
    if not project.has_test_set:
        return set()
    held = select(Item.draw).where(Item.project_id == project.id, EVER_LABELLED, Item.draw < 0)
    return set(map(slices.held_out, db.scalars(held)))


def hold(db: Session, project: Project, new: Collection[int]) -> None:
    _move_across(db, project, new)
    project.has_test_set = True


def release(db: Session, project: Project, removed: set[int]) -> None:
    """Gives back the copies of removed items, unless a test label for their text is left."""
    held = {draw for draw in removed if draw < 0}
    if not held:
        return
    # A label from a file that is not known to be something else counts as a test label.
    jobs = select(Import.id, Job.payload).join(Job, Job.id == Import.job_id)
    plans = db.execute(jobs.where(Import.project_id == project.id))
    others = [id_ for id_, payload in plans if payload["plan"]["labels_are"] != "test"]
    left = select(Item.draw).where(Item.project_id == project.id, EVER_LABELLED)
    left = left.where(Item.draw.in_(held), Item.trusted.is_not(None), Item.import_id.not_in(others))
    _move_across(db, project, held - set(db.scalars(left)))


def _move_across(db: Session, project: Project, moved: Collection[int]) -> None:
    """Into the test set's slice, or back out of it."""
    # Indexes find all but the footnoted sentences.
    footnoted = [Item.weak == 1] if project.footnoted else []
    for where in (FRESH, TAKEN, EVER_LABELLED, *footnoted):
        copies = update(Item).where(Item.project_id == project.id, where, Item.draw.in_(moved))
        db.execute(copies.values(draw=-1 - Item.draw))

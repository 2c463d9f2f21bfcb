"""Items whose label is known to be right: practice for newcomers, and hidden checks."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tamis.errors import TamisError
from tamis.labelling.models import Gold
from tamis.labelling.resolution import items_of
from tamis.pools.models import Item
from tamis.projects.models import Project

# Handing out an item looks through those that a person has had.
MOST_PRACTICE_ITEMS, MOST_CHECKS = 100, 2000
LONGEST_FEEDBACK = 2000


def mark(db: Session, project: Project, item_id: int, *, practice: bool, feedback: str) -> Gold:
    """The item's label, now and after any change, is the answer that people should give."""
    [item] = items_of(db, project, [item_id])
    if item.label is None:
        raise TamisError("A gold item needs the right answer. Give this item a label first.")
    if len(feedback) > LONGEST_FEEDBACK:
        raise TamisError(f"Feedback holds at most {LONGEST_FEEDBACK:,} characters. Shorten it.")
    others = select(func.count()).where(
        Gold.project_id == project.id, Gold.practice == practice, Gold.item_id != item_id
    )
    most, noun = (MOST_PRACTICE_ITEMS, "practice items") if practice else (MOST_CHECKS, "checks")
    if (db.scalar(others) or 0) >= most:
        raise TamisError(f"A project holds at most {most:,} {noun}. Remove one first.")
    gold = gold_of(db, project, item_id) or Gold(project_id=project.id, item_id=item_id)
    gold.practice, gold.feedback = practice, feedback.strip()
    db.add(gold)
    db.flush()
    return gold


def unmark(db: Session, project: Project, item_id: int) -> None:
    db.execute(delete(Gold).where(Gold.project_id == project.id, Gold.item_id == item_id))


def gold_of(db: Session, project: Project, item_id: int) -> Gold | None:
    gold = db.get(Gold, item_id)
    return gold if gold and gold.project_id == project.id else None


def gold_items(db: Session, project: Project, most: int) -> list[tuple[Gold, Item]]:
    """Practice items first."""
    marked = select(Gold, Item).join(Item).where(Gold.project_id == project.id)
    rows = db.execute(marked.order_by(Gold.practice.desc(), Gold.item_id.desc()).limit(most))
    return [(gold, item) for gold, item in rows]


def gold_counts(db: Session, project: Project) -> tuple[int, int]:
    """How many are for practice, and how many are checks."""
    counted = select(Gold.practice, func.count()).where(Gold.project_id == project.id)
    counts = dict(db.execute(counted.group_by(Gold.practice)).all())
    return counts.get(True, 0), counts.get(False, 0)

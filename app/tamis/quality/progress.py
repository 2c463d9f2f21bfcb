"""How far a project has come."""

from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.pools.models import EVER_LABELLED, Item
from tamis.projects.models import Project
from tamis.rounds.models import Round


class Yield(NamedTuple):
    """The reviews that led up to one round."""

    round_number: int
    reviewed: int
    corrected: int


def corrections_by_round(trail: list[Round]) -> list[Yield]:
    totals = [Yield(0, 0, 0), *(Yield(r.number, r.reviewed, r.corrected) for r in trail)]
    return [
        Yield(
            after.round_number, reviewed, min(reviewed, max(0, after.corrected - before.corrected))
        )
        for before, after in pairwise(totals)
        if (reviewed := after.reviewed - before.reviewed) > 0
    ]


def label_balance(db: Session, project: Project) -> list[tuple[Value, int]]:
    """How often each label or score occurs, for projects with one value per item."""
    settings = project.settings
    if settings.task.kind == "spans" or len(settings.traits) > 1:
        return []
    counted = select(Item.label, func.count()).where(Item.project_id == project.id, EVER_LABELLED)
    counts = dict(db.execute(counted.group_by(Item.label)).all())
    counts.pop(None, None)
    known = dict.fromkeys(settings.labels, 0) | counts
    return sorted(known.items(), key=lambda entry: (isinstance(entry[0], str), entry[0]))

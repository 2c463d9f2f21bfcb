"""How far a project has come. No query here grows with the pool."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.pools import slices
from tamis.pools.models import EVER_LABELLED, Item, Source
from tamis.projects.models import Project
from tamis.rounds.models import Round

RECENT_REVIEWS = 50
LATEST_LABELS = 2000


class Stretch(NamedTuple):
    """The reviews that some rounds learnt from. Only a thinning trail of rounds is kept."""

    first_round: int
    last_round: int
    reviewed: int
    corrected: int


class Yield(NamedTuple):
    reviewed: int
    corrected: int


def labelled_without_footnote(db: Session, project: Project) -> int:
    """The labelled items among those that people are asked about. It may read every label."""
    if not (project.footnoted and project.labelled):
        return project.labelled
    footnoted = select(func.count()).where(
        Item.project_id == project.id, EVER_LABELLED, Item.source.is_not(None), Item.weak == 1
    )
    return project.labelled - (db.scalar(footnoted) or 0)


def is_finished(db: Session, project: Project) -> bool:
    """Whether every item that people are asked about has a label."""
    asked = project.items - project.footnoted
    # The running count includes labels on footnoted sentences, so it can only rule this out.
    return 0 < asked <= project.labelled and asked <= labelled_without_footnote(db, project)


def corrections_by_round(db: Session, project: Project, most: int = 8) -> list[Stretch]:
    """Newest first."""
    totals = select(Round.number, Round.reviewed, Round.corrected)
    trail = db.execute(totals.where(Round.project_id == project.id).order_by(Round.id)).all()
    stretches = [
        Stretch(before[0] + 1, number, reviews, min(reviews, max(0, corrected - before[2])))
        for before, (number, reviewed, corrected) in pairwise([(0, 0, 0), *trail])
        if (reviews := reviewed - before[1]) > 0
    ]
    return stretches[::-1][:most]


def recent_yield(db: Session, project: Project) -> Yield:
    """Of the latest reviews, leaving out the held-out items, which no strategy picked."""
    latest = (
        select(Item.given, Item.label, Item.source, slices.in_training(project))
        .where(Item.project_id == project.id, EVER_LABELLED)
        .order_by(Item.labelled_at.desc())
        .limit(4 * RECENT_REVIEWS)
    )
    changed = [
        given != label
        for given, label, source, picked in db.execute(latest)
        if picked and given is not None and source not in (None, Source.IMPORTED)
    ][:RECENT_REVIEWS]
    return Yield(len(changed), sum(changed))


def label_balance(db: Session, project: Project) -> list[tuple[Value, int]]:
    """How often each label, score or span type occurs among the latest labels."""
    latest = select(Item.label).where(Item.project_id == project.id, EVER_LABELLED)
    values = db.scalars(latest.order_by(Item.labelled_at.desc()).limit(LATEST_LABELS))
    counts: Counter[Value] = Counter(dict.fromkeys(project.settings.labels, 0))
    for value in values:
        if isinstance(value, list):
            counts.update(name for _, _, name in value)
        elif isinstance(value, dict):
            counts.update(value.values())
        elif value is not None:
            counts[value] += 1
    if project.settings.task.kind == "score":
        return sorted(counts.items(), key=lambda entry: (isinstance(entry[0], str), entry[0]))
    return counts.most_common()

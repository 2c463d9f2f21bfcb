"""How fast people work, how well they agree, and how that changes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from tamis.kinds import Kind, Value
from tamis.kinds.base import Lean
from tamis.labelling.leases import LEASE
from tamis.projects.models import Project
from tamis.projects.settings import Settings
from tamis.team.double_scoring import TraitFigures, double_scoring
from tamis.team.reads import LATEST, Check, Read, checks, latest_reads

FEWEST_SHARED = 10
"""Below this many shared items, a figure is mostly chance and is not shown."""

_MOST_PERIODS, _SHORTEST_PERIOD = 8, 30


class _Work(NamedTuple):
    """One answer, beside those that colleagues gave to the same item."""

    at: datetime
    value: Value
    others: list[Value]


@dataclass(frozen=True)
class Figures:
    """Of one person, over some of their answers."""

    first: datetime | None
    last: datetime | None
    answers: int
    seconds: float | None
    """The median time from one answer to the next, leaving out breaks."""
    checks: int
    accuracy: float | None
    shared: int
    agreement: float | None
    lean: Lean | None


@dataclass(frozen=True)
class TeamFigures:
    people: dict[int, Figures]
    halves: dict[int, list[Figures]]
    """Each person's earlier and later answers, where they have enough."""
    shared: int
    agreement: float | None
    traits: list[TraitFigures]
    latest: int = LATEST
    fewest: int = FEWEST_SHARED


def team_figures(db: Session, project: Project) -> TeamFigures:
    settings, kind = project.settings, project.settings.kind
    reads = latest_reads(db, project, None)
    work = _work_by_person(settings, reads)
    checked: dict[int, list[Check]] = defaultdict(list)
    for check in checks(db, project, None):
        checked[check.user_id].append(check)
    shared = {
        item_id: [read.value for read in compared]
        for item_id, item_reads in reads.items()
        if len(item_reads) > 1 and len(compared := _compared(settings, item_reads)) > 1
    }
    items = np.repeat(list(shared), [len(values) for values in shared.values()])
    values = [value for item_values in shared.values() for value in item_values]
    enough = len(shared) >= FEWEST_SHARED
    return TeamFigures(
        people={id_: _figures(kind, work[id_], checked[id_]) for id_ in {*work, *checked}},
        halves={id_: _periods(kind, own, [], 2) for id_, own in work.items()},
        shared=len(shared),
        agreement=kind.agreement(items, values) if enough else None,
        traits=double_scoring(db, project, shared) if enough and kind.takes_third_read else [],
    )


def person_figures(db: Session, project: Project, user_id: int) -> tuple[Figures, list[Figures]]:
    """Over their latest answers, and then over equal stretches of those, oldest first."""
    kind = project.settings.kind
    work = _work_by_person(project.settings, latest_reads(db, project, user_id))[user_id]
    checked = checks(db, project, user_id)
    return _figures(kind, work, checked), _periods(kind, work, checked, _MOST_PERIODS)


def _planned(settings: Settings, reads: list[Read]) -> list[Read]:
    # A third read is made only where two conflict, and would count those items three times over.
    return reads[: max(2, settings.overlap)] if settings.kind.takes_third_read else reads


def _compared(settings: Settings, reads: list[Read]) -> list[Read]:
    counting = _planned(settings, [read for read in reads if read.counts])
    return [read for read in counting if settings.kind.trains(read.value)]


def _work_by_person(settings: Settings, reads: dict[int, list[Read]]) -> dict[int, list[_Work]]:
    work: dict[int, list[_Work]] = defaultdict(list)
    for item_reads in reads.values():
        compared = _compared(settings, item_reads)
        for read in item_reads:
            # Answers that are set aside are still compared, for whoever may restore them.
            takes_part = read in compared or (not read.counts and settings.kind.trains(read.value))
            others = [other.value for other in compared if other is not read] if takes_part else []
            work[read.user_id].append(_Work(read.at, read.value, others))
    for own in work.values():
        own.sort(key=lambda entry: entry.at)
    return work


def _figures(kind: Kind, work: Sequence[_Work], checked: Sequence[Check]) -> Figures:
    gaps = [(later.at - earlier.at).total_seconds() for earlier, later in pairwise(work)]
    gaps = [gap for gap in gaps if 0 < gap < LEASE.total_seconds()]
    own = [entry.value for entry in work for _ in entry.others]
    others = [value for entry in work for value in entry.others]
    shared = sum(1 for entry in work if entry.others)
    enough = shared >= FEWEST_SHARED
    return Figures(
        first=work[0].at if work else None,
        last=work[-1].at if work else None,
        answers=len(work),
        seconds=median(gaps) if gaps else None,
        checks=len(checked),
        accuracy=fmean(check.likeness for check in checked) if checked else None,
        shared=shared,
        agreement=kind.agreement(np.tile(np.arange(len(own)), 2), own + others) if enough else None,
        lean=kind.lean(own, others) if enough else None,
    )


def _periods(kind: Kind, work: list[_Work], checked: list[Check], most: int) -> list[Figures]:
    count = min(most, len(work) // _SHORTEST_PERIOD)
    if count < 2:
        return []
    edges = [len(work) * number // count for number in range(count + 1)]
    starts = [work[edge].at for edge in edges[1:-1]]
    return [
        _figures(
            kind,
            work[start:end],
            [check for check in checked if sum(at <= check.at for at in starts) == number],
        )
        for number, (start, end) in enumerate(pairwise(edges))
    ]

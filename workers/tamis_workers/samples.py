"""Which of a project's labels are a uniform sample of its pool."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.labelling.models import Assignment, Purpose, State
from tamis.learning.task import Array
from tamis.pools import slices
from tamis.pools.models import EVER_LABELLED, TAKEN, Item
from tamis.projects.models import Project
from tamis.quality.report import Obstacle
from tamis.quality.steering import HANDED_OUT_HERE
from tamis_workers.pool_view import Known, imported
from tamis_workers.snapshot import Snapshot

_HEAD = 20_000
# A later import leaves holes below the frontier, until the audit has filled them.
_MOST_HOLES = 0.05
_PASSED_OVER = (State.SKIPPED, State.FLAGGED)


@dataclass(frozen=True)
class Population:
    """The items that a figure speaks of: those imported for people to label."""

    ids: Array
    """Ascending."""
    trusted: Array
    """The ids of the items that came with a trusted label, and so are no part of it."""
    head_ids: Array
    head_draws: Array
    """The lowest draws, ascending, each with one of its items: a random part of the texts."""

    def holds(self, ids: Array) -> Array:
        if not len(self.ids):
            return np.zeros(len(ids), bool)
        return self.ids[np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)] == ids


@dataclass(frozen=True)
class Sample:
    labels: Known
    skipped: int = 0
    shortage: Obstacle = Obstacle.TOO_FEW
    """What to say if the labels are too few."""

    def __len__(self) -> int:
        return len(self.labels.ids)


def population_of(db: Session, snapshot: Snapshot) -> Population:
    project = snapshot.project

    def find() -> Population:
        items = imported(project)
        from_files = select(Item.id).where(
            Item.project_id == project.id, EVER_LABELLED, Item.trusted.is_not(None)
        )
        trusted = np.array(db.scalars(from_files).all(), np.int64)
        footnoted = items.weak.ids[items.weak.values == 1]
        inside = (items.draws >= 0) & ~np.isin(items.ids, np.append(trusted, footnoted))
        ids, draws = items.ids[inside], items.draws[inside]
        distinct, first = np.unique(draws, return_index=True)
        return Population(ids, trusted, ids[first[:_HEAD]], distinct[:_HEAD].copy())

    return snapshot.pool.memo(("population", project.pool_version), find)


def _one_per_text(labels: Known, chosen: Array) -> Known:
    """In the order of their draws, so that any first part is a random one."""
    places = np.flatnonzero(chosen)
    places = places[np.unique(labels.draws[places], return_index=True)[1]]
    return Known(labels.ids[places], labels.draws[places], labels.values[places])


def imported_test_set(snapshot: Snapshot, population: Population) -> Sample:
    labels = snapshot.labels
    chosen = labels.draws < 0
    chosen[chosen] = np.isin(labels.ids[chosen], population.trusted)
    return Sample(_one_per_text(labels, chosen))


def audit_sample(db: Session, snapshot: Snapshot, population: Population) -> Sample:
    """Every label below the frontier counts, however it came about, and none beyond it.

    Leaving out those that a search or an earlier strategy found first would leave the easy ones.
    """
    project, labels = snapshot.project, snapshot.labels
    in_slice = (labels.draws >= 0) & (labels.draws < project.audit_end)
    in_slice[in_slice] = population.holds(labels.ids[in_slice])
    taken = db.execute(
        select(Item.draw, Item.label).where(
            Item.project_id == project.id, TAKEN, slices.in_audit(project)
        )
    ).all()
    returned = db.execute(
        select(Item.draw, Assignment.state)
        .select_from(Assignment)
        .join(Item)
        .where(Assignment.project_id == project.id, slices.in_audit(project))
        .where(Assignment.state.in_((*_PASSED_OVER, State.EXPIRED)))
    ).all()
    reserve = population.head_draws[population.head_draws < project.audit_end]
    labelled = np.isin(reserve, labels.draws[in_slice])
    untouched = ~labelled & ~np.isin(reserve, [row.draw for row in (*taken, *returned)])
    reached = int(np.searchsorted(reserve, slices.audit_frontier(db, project)))
    whole = np.flatnonzero(untouched[:reached].cumsum() <= _MOST_HOLES * np.arange(1, reached + 1))
    size = int(whole[-1]) + 1 if len(whole) else 0
    passed = [row.draw for row in returned if row.state in _PASSED_OVER]
    unusable = [row.draw for row in taken if not project.settings.kind.trains(row.label)]
    return Sample(
        _one_per_text(labels, in_slice & (labels.draws <= (reserve[size - 1] if size else -1))),
        int((np.isin(reserve, passed + unusable) & ~labelled).sum()),
        _shortage(project, holes=size < reached, left=bool((~labelled[reached:]).any())),
    )


def _shortage(project: Project, *, holes: bool, left: bool) -> Obstacle:
    if not project.settings.audit_share:
        return Obstacle.AUDIT_OFF
    if holes:
        return Obstacle.NEW_TEXTS
    if project.settings.audit_closed:
        return Obstacle.AUDIT_CLOSED
    return Obstacle.TOO_FEW if left else Obstacle.AUDIT_USED_UP


def drawn_sample(db: Session, snapshot: Snapshot, population: Population) -> Sample:
    """In a project drawn wholly at random: the items handed out, not those that people chose."""
    labels = snapshot.labels
    handed_out = db.execute(
        select(Assignment.item_id, Assignment.state).where(
            Assignment.project_id == snapshot.project.id,
            Assignment.state.in_((State.ANSWERED, *_PASSED_OVER)),
            Assignment.purpose.in_((Purpose.TRAIN, Purpose.AUDIT)),
            HANDED_OUT_HERE,
        )
    )
    ids = np.unique(np.array([row[0] for row in handed_out], np.int64))
    chosen = np.isin(labels.ids, ids) & population.holds(labels.ids)
    sample = Known(labels.ids[chosen], labels.draws[chosen], labels.values[chosen])
    return Sample(sample, int((~np.isin(ids, labels.ids)).sum()))


def unsampled_share(population: Population, sample: Sample) -> float:
    """The largest share of newest items that has far less than its part of the sample."""
    shares = np.linspace(0.95, 0.05, 19)
    starts = population.ids[((1 - shares) * len(population.ids)).astype(int)]
    found = len(sample) - np.searchsorted(np.sort(sample.labels.ids), starts)
    expected = len(sample) * shares
    deviations = (expected - found) / np.sqrt(expected * (1 - shares))
    worst = int(deviations.argmax())
    short = deviations[worst] > 3.5 and found[worst] < expected[worst] / 2
    return float(shares[worst]) if short else 0.0

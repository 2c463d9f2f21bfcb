"""All that one round reads from the database. The audit rule is enforced here."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select, union_all
from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.service import JobKind
from tamis.labelling.models import Assignment, State
from tamis.learning.evaluation.assessment import FEWEST_LABELS
from tamis.learning.features.pool import Pool
from tamis.learning.task import Evidence, Labels, Rows
from tamis.pools.models import EVER_LABELLED, TAKEN, Item
from tamis.projects.models import DRAW_RANGE, Project
from tamis.rounds.contests import judges
from tamis_workers.pool_view import Known, feature_store, fetch_passages, imported, labelled


@dataclass(frozen=True)
class Snapshot:
    project: Project
    pool: Pool
    evidence: Evidence
    """From the training slice only."""
    validation: Labels
    candidates: Rows
    labels: Known
    """Those of every slice, for reporting quality."""
    unencoded: int
    """Items with no features."""


def take_snapshot(db: Session, project: Project) -> Snapshot:
    assert project.encoder_revision is not None
    pool = feature_store(project, project.encoder_revision).pool(fetch_passages)
    items, labels = imported(project), labelled(db, project)
    training = project.audit_end, project.validation_start
    evidence = Evidence(
        answered=labels.within(pool, *training),
        given=items.given.within(pool, *training),
        weak=items.weak.within(pool, *training),
    )
    rows = pool.memo(("rows of items", project.pool_version), lambda: pool.rows_of(items.ids))
    free = items.wanted & (rows >= 0) & (items.draws >= training[0]) & (items.draws < training[1])
    free &= ~np.isin(items.ids, _spoken_for(db, project))
    return Snapshot(
        project,
        pool,
        evidence,
        labels.within(pool, project.validation_start, DRAW_RANGE),
        rows[free],
        labels,
        int((rows < 0).sum()),
    )


def judging_snapshot(db: Session, project: Project, kind: JobKind) -> Snapshot:
    """Its validation labels are only those that may judge this kind of job."""
    snapshot = take_snapshot(db, project)
    labels = snapshot.validation
    labels = labels.take(np.isin(snapshot.pool.ids[labels.rows], judges(db, project, kind)))
    if len(labels) < FEWEST_LABELS:
        raise Conflict(f"Only {len(labels)} validation labels are ready. Label more, then retry.")
    return replace(snapshot, validation=labels)


def _spoken_for(db: Session, project: Project) -> list[int]:
    """Items that are leased, answered or labelled, or that someone passed over."""
    taken = select(Item.id).where(Item.project_id == project.id, TAKEN)
    has_label = select(Item.id).where(
        Item.project_id == project.id, EVER_LABELLED, Item.source.is_not(None), Item.claims < 1
    )
    passed_over = select(Assignment.item_id).where(
        Assignment.project_id == project.id, Assignment.state.in_((State.SKIPPED, State.FLAGGED))
    )
    return list(db.scalars(union_all(taken, has_label, passed_over)))

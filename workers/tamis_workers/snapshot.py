"""All that one round reads from the database. The audit rule is enforced here."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select, union_all
from sqlalchemy.orm import Session

from tamis.errors import Conflict
from tamis.jobs.service import JobKind
from tamis.labelling.models import Assignment, Purpose, Referral, State
from tamis.learning.evaluation.assessment import FEWEST_LABELS
from tamis.learning.features.pool import Pool
from tamis.learning.task import Array, Evidence, Labels, Rows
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
    with ThreadPoolExecutor(1) as beside:
        # A worker's first round waits for the disk and for the database, so both work at once.
        # An item that is answered between the first two reads is in at least one of them.
        read = beside.submit(
            lambda: (_unsettled(db, project), labelled(db, project), imported(project))
        )
        pool = feature_store(project, project.encoder_revision).pool(fetch_passages)
    unsettled, settled, items = read.result()
    labels = settled.known
    training = project.audit_end, project.validation_start
    evidence = Evidence(
        answered=labels.within(pool, *training),
        given=items.given.within(pool, *training),
        weak=items.weak.within(pool, *training),
    )
    rows = pool.memo(("rows of items", project.pool_version), lambda: pool.rows_of(items.ids))
    free = items.wanted & (rows >= 0) & (items.draws >= training[0]) & (items.draws < training[1])
    free &= ~np.isin(items.ids, np.append(unsettled, settled.ids))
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


def _unsettled(db: Session, project: Project) -> Array:
    """Items that are leased, or in dispute, or that someone passed over."""
    mine = select(Assignment.item_id).where(Assignment.project_id == project.id)
    leased = mine.where(Assignment.state == State.OPEN, Assignment.purpose != Purpose.ADJUDICATION)
    passed_over = mine.where(Assignment.state.in_((State.SKIPPED, State.FLAGGED)))
    disputed = select(Referral.item_id).where(Referral.project_id == project.id)
    return np.fromiter(db.connection().scalars(union_all(leased, passed_over, disputed)), np.int64)

"""Measures a round's model on the items that were drawn at random."""

from typing import Any

from sqlalchemy.orm import Session

from tamis.learning.loop import Outcome
from tamis.projects.models import Project
from tamis.rounds.models import Round
from tamis_workers.snapshot import Snapshot


def measure_round(new: Round, snapshot: Snapshot, outcome: Outcome) -> dict[str, Any] | None:
    """The round's `quality`. Call it once its folder exists, before it is published."""
    return None


def after_publishing(db: Session, project: Project, new: Round) -> None:
    """Call it under the project's lock, for a round that has just begun to serve."""

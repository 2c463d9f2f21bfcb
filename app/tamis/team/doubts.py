"""The answers that the model most doubts."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.pools.models import EVER_LABELLED, FROM_READS, Item, Source
from tamis.projects.models import Project
from tamis.quality.service import held_out_predictions
from tamis.rounds.suggestions import Suggestions
from tamis.team.review import left_alone

LATEST_LABELS = 10_000


class Doubt(NamedTuple):
    item_id: int
    suggestion: Value


def doubts(db: Session, project: Project, most: int) -> list[Doubt] | None:
    """The latest labels that the model contradicts, strongest first. None without a model.

    A model tends to repeat what it trained on, so one that did not is asked where there is one.
    """
    suggestions = Suggestions.serving(db, project)
    if suggestions is None:
        return None
    kind = project.settings.kind
    labels = _answered_labels(db, project)
    places = suggestions.places(np.array([item_id for item_id, _, _ in labels], np.int64))
    fitted, unseen = suggestions.values_at(places), held_out_predictions(db, project)
    ranked = []
    for (item_id, label, source), place, own in zip(labels, places.tolist(), fitted, strict=True):
        value = kind.current(unseen[item_id]) if item_id in unseen else own
        if own is None or value == label:
            continue
        # A point off a score that several people settled is no slip.
        if (gap := _gap(label, value)) != 1 or source == Source.ANSWER:
            confidence = float(suggestions.confidence[place])
            # Against the label even after training on it, or else only weakly for it.
            strength = 1 + confidence if own != label else 1 - confidence
            ranked.append((gap, strength, item_id, value))
    ranked.sort(key=lambda entry: entry[:3], reverse=True)
    left = left_alone(db, project)
    return [Doubt(id_, value) for _, _, id_, value in ranked if id_ not in left][:most]


def _answered_labels(db: Session, project: Project) -> list[tuple[int, Value, str]]:
    # Correcting held-out labels only where the model objects would flatter its measured quality.
    latest = select(Item.id, Item.label, Item.source, Item.draw)
    latest = latest.where(Item.project_id == project.id, EVER_LABELLED)
    rows = db.connection().execute(latest.order_by(Item.labelled_at.desc()).limit(LATEST_LABELS))
    trains, start, end = project.settings.kind.trains, project.audit_end, project.validation_start
    return [
        (id_, label, source)
        for id_, label, source, draw in rows.all()
        if source in FROM_READS and start <= draw < end and trains(label)
    ]


def _gap(label: Value, value: Value) -> int:
    """How far apart two scores are, on their worst trait. Other values have no distance."""
    if isinstance(label, dict):
        return max(_gap(label[trait], value[trait]) for trait in label)
    return abs(label - value) if isinstance(label, int) else 0

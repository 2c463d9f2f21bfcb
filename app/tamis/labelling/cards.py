"""What the labelling screen is sent."""

from typing import Any
from zlib import crc32

from tamis.labelling.models import Action, Answer, Assignment, Purpose
from tamis.pools.models import Item
from tamis.projects.settings import Settings
from tamis.web.access import ProjectVisit
from tamis.web.rendering import fragment

# The card being read, and those loaded behind it.
CARDS_IN_HAND = 3


def card(visit: ProjectVisit, assignment: Assignment, item: Item) -> dict[str, Any]:
    """All that the browser learns of an assignment. Of purposes, it can tell only practice."""
    last = visit.db.get(Answer, assignment.answer_id) if assignment.answer_id else None
    value = None
    if last and last.action == Action.ANSWER:
        value = visit.project.settings.kind.current(last.value)
    return {
        "id": assignment.id,
        "revision": assignment.revision,
        "text": item.text,
        "html": fragment(visit, "labelling/card.html", context=item.context or {}),
        "value": value,
        "suggestion": assignment.suggestion,
        "practice": assignment.purpose == Purpose.PRACTICE,
    }


def controls_mark(settings: Settings) -> int:
    """Changes when the buttons on an open screen no longer fit the project."""
    return crc32(repr((settings.labels, settings.scale, settings.traits, settings.rules)).encode())

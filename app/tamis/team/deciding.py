"""Deals cards to a reviewer, from whichever list they are working through."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from fastapi import Query

from tamis.database.engine import reading
from tamis.labelling import answers
from tamis.labelling.cards import CARDS_IN_HAND, card, controls_mark
from tamis.labelling.leases import Idle
from tamis.labelling.models import Assignment
from tamis.pools.models import Item
from tamis.team import review
from tamis.web.access import ProjectVisit
from tamis.web.rendering import fragment

Start = Annotated[int | None, Query(ge=1, lt=2**63)]
"""The item that the reviewer chose to begin with."""


def deal(
    visit: ProjectVisit,
    candidates: Sequence[int],
    start: int | None,
    left: int | None,
    draw: Callable[[ProjectVisit, Assignment, Item], dict[str, Any]] = card,
) -> dict[str, Any]:
    """`left` is the length of the list, where that is known."""
    held = review.hand(visit.db, visit.member, candidates, CARDS_IN_HAND, start)
    visit.db.commit()
    with reading() as visit.db:
        recent = answers.recent(visit.db, visit.member, decisions=True)
        return {
            "cards": [draw(visit, *lease) for lease in held],
            "reason": None if held else Idle.HELD if candidates else Idle.FINISHED,
            "tally": fragment(visit, "team/tally.html", left=left),
            "history": fragment(visit, "labelling/history.html", recent=recent),
            "mark": controls_mark(visit.project.settings),
        }

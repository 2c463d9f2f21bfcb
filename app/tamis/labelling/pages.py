from typing import Any
from zlib import crc32

from fastapi import Response

from tamis.database.engine import reading
from tamis.labelling import answers, leases
from tamis.labelling.models import Action, Answer, Assignment
from tamis.pools.models import Item
from tamis.projects.settings import Settings
from tamis.web.access import Access, ProjectVisit, UserVisit
from tamis.web.rendering import fragment, render
from tamis.web.routing import PathId, page_router

router = page_router()

# The card being read, and those loaded behind it.
_CARDS_IN_HAND = 3


def _card(visit: ProjectVisit, assignment: Assignment) -> dict[str, Any]:
    """All that the browser learns of an assignment. It never holds the purpose or a given label."""
    item = visit.db.get_one(Item, assignment.item_id)
    last = visit.db.get(Answer, assignment.answer_id) if assignment.answer_id else None
    value = None
    if last and last.action == Action.ANSWER:
        value = visit.project.settings.kind.parse(last.value, item.text)
    return {
        "id": assignment.id,
        "revision": assignment.revision,
        "text": item.text,
        "html": fragment(visit, "labelling/card.html", context=item.context or {}),
        "value": value,
        "suggestion": assignment.suggestion,
    }


def _controls_mark(settings: Settings) -> int:
    """Changes when the buttons on an open screen no longer fit the project."""
    return crc32(repr((settings.labels, settings.scale, settings.traits, settings.rules)).encode())


@router.get("/projects/{project_id}/label", Access.MEMBER)
def label(visit: ProjectVisit) -> Response:
    return render(visit, "labelling/label.html", mark=_controls_mark(visit.project.settings))


@router.post("/projects/{project_id}/cards", Access.MEMBER)
def cards(visit: ProjectVisit) -> dict[str, Any]:
    db, project, member = visit.db, visit.project, visit.member
    held = leases.hand(db, project.id, member.user_id, size=_CARDS_IN_HAND).assignments
    reason = None if held else leases.why_idle(db, project, member.user_id)
    db.commit()
    # The lock is released: drawing the cards holds nobody up.
    with reading() as visit.db:
        return {
            "cards": [_card(visit, assignment) for assignment in held],
            "reason": reason,
            "tally": fragment(visit, "labelling/tally.html", step=answers.CORRECTIONS_STEP),
            "history": fragment(
                visit, "labelling/history.html", recent=answers.recent(visit.db, member)
            ),
            "mark": _controls_mark(project.settings),
        }


@router.get("/assignments/{assignment_id}/card", Access.MEMBER)
def reopen(visit: ProjectVisit, assignment_id: PathId) -> dict[str, Any]:
    return _card(visit, answers.own_assignment(visit.db, visit.member, assignment_id))


@router.get("/session", Access.SIGNED_IN)
def session(visit: UserVisit) -> dict[str, Any]:
    """Lets an open labelling screen carry on after its person has signed in again elsewhere."""
    return {"user": visit.user.id, "csrf": visit.csrf}

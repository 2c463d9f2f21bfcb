from typing import Any

from fastapi import Response

from tamis.labelling import answers, leases
from tamis.labelling.cards import CARDS_IN_HAND, card, controls_mark
from tamis.web.access import Access, ProjectVisit, UserVisit
from tamis.web.rendering import fragment, render
from tamis.web.routing import PathId, page_router

router = page_router()


@router.get("/projects/{project_id}/label", Access.MEMBER)
def label(visit: ProjectVisit) -> Response:
    return render(visit, "labelling/label.html", mark=controls_mark(visit.project.settings))


@router.post("/projects/{project_id}/cards", Access.MEMBER, takes_turns=True)
def cards(visit: ProjectVisit) -> dict[str, Any]:
    db, project, member = visit.db, visit.project, visit.member
    held = leases.hand(db, project.id, member.user_id, size=CARDS_IN_HAND).held
    return {
        "cards": [card(visit, *lease) for lease in held],
        "reason": None if held else leases.why_idle(db, project, member.user_id),
        "tally": fragment(visit, "labelling/tally.html", step=answers.CORRECTIONS_STEP),
        "history": fragment(visit, "labelling/history.html", recent=answers.recent(db, member)),
        "mark": controls_mark(project.settings),
    }


@router.get("/assignments/{assignment_id}/card", Access.MEMBER)
def reopen(visit: ProjectVisit, assignment_id: PathId) -> dict[str, Any]:
    return card(visit, *answers.own_assignment(visit.db, visit.member, assignment_id))


@router.get("/session", Access.SIGNED_IN)
def session(visit: UserVisit) -> dict[str, Any]:
    """Lets an open labelling screen carry on after its person has signed in again elsewhere."""
    return {"user": visit.user.id, "csrf": visit.csrf}

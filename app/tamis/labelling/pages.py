from typing import Any

from fastapi import Response

from tamis.database.engine import reading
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
    held = leases.hand(db, project.id, member.user_id, size=CARDS_IN_HAND).assignments
    reason = None if held else leases.why_idle(db, project, member.user_id)
    db.commit()
    # The lock is released: drawing the cards holds nobody up.
    with reading() as visit.db:
        return {
            "cards": [card(visit, assignment) for assignment in held],
            "reason": reason,
            "tally": fragment(visit, "labelling/tally.html", step=answers.CORRECTIONS_STEP),
            "history": fragment(
                visit, "labelling/history.html", recent=answers.recent(visit.db, member)
            ),
            "mark": controls_mark(project.settings),
        }


@router.get("/assignments/{assignment_id}/card", Access.MEMBER)
def reopen(visit: ProjectVisit, assignment_id: PathId) -> dict[str, Any]:
    assignment, _ = answers.own_assignment(visit.db, visit.member, assignment_id)
    return card(visit, assignment)


@router.get("/session", Access.SIGNED_IN)
def session(visit: UserVisit) -> dict[str, Any]:
    """Lets an open labelling screen carry on after its person has signed in again elsewhere."""
    return {"user": visit.user.id, "csrf": visit.csrf}

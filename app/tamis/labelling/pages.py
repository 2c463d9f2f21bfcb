from typing import Annotated, Any

from fastapi import Response
from pydantic import Field

from tamis.labelling import answers, leases
from tamis.labelling.api import AnswerIn, receipt
from tamis.labelling.cards import CARDS_IN_HAND, card, controls_mark
from tamis.web.access import Access, ProjectVisit, UserVisit
from tamis.web.rendering import fragment, render
from tamis.web.routing import PathId, page_router

router = page_router()


class CardAnswer(AnswerIn):
    id: Annotated[int, Field(ge=1, lt=2**63)]


@router.get("/projects/{project_id}/label", Access.MEMBER)
def label(visit: ProjectVisit) -> Response:
    return render(visit, "labelling/label.html", mark=controls_mark(visit.project.settings))


@router.post("/projects/{project_id}/cards", Access.MEMBER, takes_turns=True)
def cards(visit: ProjectVisit, answer: CardAnswer | None = None) -> dict[str, Any]:
    """The last card's answer may come along, which saves a request and a commit."""
    db, member = visit.db, visit.member
    project = leases.lock_for_labelling(db, visit.project.id)
    answered = answer and answers.record(db, project, member, answer.id, answer.reply)
    held = leases.hand(db, project, member.user_id, size=CARDS_IN_HAND).held
    return {
        "saved": answered and receipt(visit, answered),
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

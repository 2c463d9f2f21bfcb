from typing import Annotated, Any

from fastapi import Response
from pydantic import BaseModel, Field

from tamis.formats.columns import CONTEXT_ROLES
from tamis.kinds import Value
from tamis.labelling import answers, leases
from tamis.labelling.answers import Reply
from tamis.labelling.models import Action, Answer, Assignment, Gold, Purpose, State
from tamis.pools.models import Item
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import PathId, api_router

router = api_router("Labelling")

REASON_HEADER = "Tamis-Reason"


class ItemOut(BaseModel):
    external_id: str
    text: str
    context: dict[str, Any]


class AssignmentOut(BaseModel):
    id: int
    item: ItemOut
    suggestion: Value


class Revised(BaseModel):
    revision: Annotated[int, Field(ge=0, lt=2**63)] | None = None


class AnswerIn(Revised):
    value: Value
    rule: int | None = Field(None, description="The number of the project rule that applies.")

    @property
    def reply(self) -> Reply:
        return Reply(Action.ANSWER, self.value, rule=self.rule, revision=self.revision)


class FlagIn(Revised):
    note: str = Field("", max_length=2000)


class Feedback(BaseModel):
    right: bool
    expected: Value
    described: str
    explanation: str


class Saved(BaseModel):
    id: int
    state: State
    revision: int
    feedback: Feedback | None = Field(description="Given for the answer to a practice item.")


@router.post(
    "/projects/{project_id}/next",
    Access.MEMBER,
    takes_turns=True,
    response_model=AssignmentOut,
    responses={204: {"description": f"Nothing to hand out; `{REASON_HEADER}` says why."}},
)
def next_assignment(visit: ProjectVisit, ahead: bool = False) -> AssignmentOut | Response:
    """Your oldest open assignment, else a new one. `ahead` leases one more, briefly."""
    db, user_id = visit.db, visit.user.id
    project = leases.lock_for_labelling(db, visit.project.id)
    held, new = leases.hand(db, project, user_id, more=int(ahead))
    if not (new if ahead else held):
        reason = leases.why_idle(db, project, user_id)
        return Response(status_code=204, headers={REASON_HEADER: reason})
    assignment, item = held[-1 if ahead else 0]
    # A wiki import also notes citation-needed tags, which would sway the answer.
    context = {role: value for role, value in (item.context or {}).items() if role in CONTEXT_ROLES}
    return AssignmentOut(
        id=assignment.id,
        item=ItemOut(external_id=item.external_id, text=item.text, context=context),
        suggestion=assignment.suggestion,
    )


def _save(visit: ProjectVisit, assignment_id: int, reply: Reply) -> Saved:
    project = leases.lock_for_labelling(visit.db, visit.project.id)
    return receipt(visit, answers.record(visit.db, project, visit.member, assignment_id, reply))


def receipt(visit: ProjectVisit, assignment: Assignment) -> Saved:
    return Saved(
        id=assignment.id,
        state=State(assignment.state),
        revision=assignment.revision,
        feedback=_feedback(visit, assignment),
    )


def _feedback(visit: ProjectVisit, assignment: Assignment) -> Feedback | None:
    if (assignment.purpose, assignment.state) != (Purpose.PRACTICE, State.ANSWERED):
        return None
    db, kind = visit.db, visit.project.settings.kind
    gold, item = db.get(Gold, assignment.item_id), db.get_one(Item, assignment.item_id)
    if not (gold and gold.practice) or item.label is None:
        return None
    return Feedback(
        right=kind.current(db.get_one(Answer, assignment.answer_id).value) == item.label,
        expected=item.label,
        described=kind.describe(item.label, item.text),
        explanation=gold.feedback,
    )


@router.put("/assignments/{assignment_id}/answer", Access.MEMBER, takes_turns=True)
def answer(visit: ProjectVisit, assignment_id: PathId, body: AnswerIn) -> Saved:
    return _save(visit, assignment_id, body.reply)


@router.post("/assignments/{assignment_id}/skip", Access.MEMBER, takes_turns=True)
def skip(visit: ProjectVisit, assignment_id: PathId, body: Revised | None = None) -> Saved:
    return _save(visit, assignment_id, Reply(Action.SKIP, revision=body.revision if body else None))


@router.post("/assignments/{assignment_id}/flag", Access.MEMBER, takes_turns=True)
def flag(visit: ProjectVisit, assignment_id: PathId, body: FlagIn) -> Saved:
    """Passes the item to the reviewers, with a note."""
    return _save(visit, assignment_id, Reply(Action.FLAG, note=body.note, revision=body.revision))


@router.post("/assignments/{assignment_id}/undo", Access.MEMBER, takes_turns=True)
def undo(visit: ProjectVisit, assignment_id: PathId, body: Revised | None = None) -> Saved:
    """Withdraws your answer, skip or flag, and opens the assignment again."""
    return _save(visit, assignment_id, Reply(Action.UNDO, revision=body.revision if body else None))

from typing import Annotated, Any

from fastapi import Query, Response
from sqlalchemy import select

from tamis.database.engine import reading
from tamis.labelling import answers
from tamis.labelling.cards import card, controls_mark
from tamis.labelling.models import Assignment
from tamis.pools.models import Item
from tamis.team import doubts, gold, review
from tamis.team.deciding import Start, deal
from tamis.team.differences import span_differences
from tamis.team.review import ReviewList
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import fragment, render
from tamis.web.routing import PathId, page_router

router = page_router()

Named = Annotated[ReviewList, Query(alias="list")]

_LISTED = 50
_GOLD_LISTED = 200


def _tabs(visit: ProjectVisit) -> dict[str, int]:
    sizes = {str(name): size for name, size in review.counts(visit.db, visit.project).items()}
    return sizes | {"gold": sum(gold.gold_counts(visit.db, visit.project))}


@router.get("/projects/{project_id}/review", Access.REVIEWER)
def review_list(visit: ProjectVisit, name: Named = ReviewList.QUEUE) -> Response:
    db, project = visit.db, visit.project
    doubted = None
    if name == ReviewList.SECOND_LOOK:
        doubted = doubts.doubts(db, project, _LISTED)
        ids = [doubt.item_id for doubt in doubted or ()]
    else:
        ids = review.referred(db, project, name, _LISTED)
    items = {item.id: item for item in db.scalars(select(Item).where(Item.id.in_(ids)))}
    return render(
        visit,
        "team/review.html",
        name=name,
        sizes=_tabs(visit),
        items=[items[id_] for id_ in ids if id_ in items],
        said=review.what_was_said(db, project, ids),
        suggested=None if doubted is None else dict(doubted),
        latest=doubts.LATEST_LABELS,
    )


@router.get("/projects/{project_id}/review/gold", Access.REVIEWER)
def gold_list(visit: ProjectVisit) -> Response:
    marked = gold.gold_items(visit.db, visit.project, _GOLD_LISTED)
    return render(visit, "team/gold.html", name="gold", sizes=_tabs(visit), marked=marked)


@router.get("/projects/{project_id}/review/decide", Access.REVIEWER)
def decide(visit: ProjectVisit, name: Named = ReviewList.QUEUE, start: Start = None) -> Response:
    mark = controls_mark(visit.project.settings)
    start = start and visit.get(Item, start).id
    return render(visit, "team/decide.html", review_list=name, start=start, mark=mark)


def _review_card(
    visit: ProjectVisit, assignment: Assignment, item: Item, suggested: Any
) -> dict[str, Any]:
    """A labelling card, with all that was said of its item."""
    settings = visit.project.settings
    said = review.what_was_said(visit.db, visit.project, [item.id])[item.id]
    given = [entry for entry in said if entry.value is not None]
    if suggested is not None:
        given.append(review.Said("", suggested, "", "", False))
    choices = [entry.value for entry in given]
    marks_spans = settings.task.kind == "spans" and choices
    evidence = fragment(
        visit,
        "team/evidence.html",
        item=item,
        given=given,
        flags=[entry for entry in said if entry.value is None],
        differences=span_differences(item.text, choices) if marks_spans else [],
    )
    value = settings.kind.common(choices) if item.label is None and choices else item.label
    return card(visit, assignment, item) | {
        "evidence": evidence,
        "choices": choices,
        "value": value,
    }


@router.post("/projects/{project_id}/review/cards", Access.REVIEWER)
def review_cards(
    visit: ProjectVisit, name: Named = ReviewList.QUEUE, start: Start = None
) -> dict[str, Any]:
    db, project, member = visit.db, visit.project, visit.member
    suggested = {}
    with reading() as unlocked:
        left = review.counts(unlocked, project).get(name)
        if name == ReviewList.SECOND_LOOK:
            suggested = dict(doubts.doubts(unlocked, project, _LISTED) or ())
    if name == ReviewList.SECOND_LOOK:
        candidates = list(suggested)
    else:
        candidates = review.referred(db, project, name, _LISTED, review.not_left_by(member))
    return deal(
        visit, candidates, start, left, lambda v, a, i: _review_card(v, a, i, suggested.get(i.id))
    )


@router.get("/assignments/{assignment_id}/review-card", Access.REVIEWER)
def reopen(visit: ProjectVisit, assignment_id: PathId) -> dict[str, Any]:
    assignment, item = answers.own_assignment(visit.db, visit.member, assignment_id)
    return _review_card(visit, assignment, item, None)

from typing import Annotated, Any
from urllib.parse import urlencode

import numpy as np
from fastapi import Form, Query, Response
from pydantic import Field

from tamis.errors import TamisError
from tamis.kinds.scores import CONDITION_CODES
from tamis.labelling.answers import label_all_directly, label_directly
from tamis.labelling.models import Action
from tamis.pools import erasing, listing, search
from tamis.pools.export import answers_to
from tamis.pools.listing import Filters
from tamis.pools.models import Item
from tamis.projects.locking import lock
from tamis.projects.members import members_of
from tamis.projects.settings import Settings
from tamis.rounds.suggestions import Suggestions
from tamis.team.gold import gold_of
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import go_back, redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()

ItemIds = list[Annotated[int, Field(ge=1, lt=2**63)]]
MOST_AT_ONCE = 1000

_NO_ENTITIES = "[]"


def _filter_choices(settings: Settings) -> list[str]:
    if settings.task.kind != "score":
        return list(settings.labels)
    low, high = settings.scale or (0, -1)
    return [*map(str, range(low, high + 1)), *CONDITION_CODES]


def _bulk_choices(settings: Settings) -> list[str]:
    """The values that can be right for several texts at once."""
    if settings.task.kind == "spans":
        return [_NO_ENTITIES]
    return list(CONDITION_CODES) if len(settings.traits) > 1 else _filter_choices(settings)


@router.get("/projects/{project_id}/items", Access.REVIEWER)
def items(visit: ProjectVisit, filters: Annotated[Filters, Query()]) -> Response:
    db, project = visit.db, visit.project
    model = Suggestions.serving(db, project) if filters.show == "doubt" else None
    page = listing.find(db, project, filters, model)
    suggested = [None] * len(page.items)
    if model:
        suggested = model.values_at(model.places(np.array([i.id for i in page.items], np.int64)))
    query = filters.model_dump(exclude_defaults=True) | {"after": page.next}
    return render(
        visit,
        "pools/items.html",
        block="rows",
        filters=filters,
        rows=list(zip(page.items, suggested, strict=True)),
        more=page.next and f"/projects/{project.id}/items?{urlencode(query)}",
        is_full=len(page.items) >= listing.PAGE_SIZE,
        lacks_model=filters.show == "doubt" and model is None,
        indexed=not filters.q or search.is_complete(db, project.id),
        indexing=bool(filters.q) and search.is_indexing(db, project.id),
        people=[user for member, user in members_of(db, project.id) if member.answers],
        labels=_filter_choices(project.settings),
        bulk_values=_bulk_choices(project.settings),
    )


@router.post("/projects/{project_id}/items", Access.REVIEWER)
def label_items(
    visit: ProjectVisit,
    value: Annotated[str, Form()],
    item: Annotated[ItemIds | None, Form(max_length=MOST_AT_ONCE)] = None,
) -> Response:
    if not item:
        raise TamisError("Tick the items that should get this label.")
    label_all_directly(visit.db, visit.member, item, value)
    return go_back(visit)


@router.post("/projects/{project_id}/search-index", Access.REVIEWER)
def finish_index(visit: ProjectVisit) -> Response:
    search.request_indexing(visit.db, lock(visit.db, visit.project.id).id)
    return go_back(visit)


@router.get("/projects/{project_id}/items/{item_id}", Access.REVIEWER)
def one_item(visit: ProjectVisit, item_id: PathId) -> Response:
    db, project, item = visit.db, visit.project, visit.get(Item, item_id)
    kind = project.settings.kind
    suggestion: Any = None
    confidence = 0.0
    if model := Suggestions.serving(db, project):
        places = model.places(np.array([item.id]))
        [suggestion] = model.values_at(places)
        confidence = float(model.confidence[places[0]]) if suggestion is not None else 0.0
    answers = [
        (row, kind.parse(row.value, item.text) if row.action == Action.ANSWER else None)
        for row in answers_to(db, [item.id])
    ]
    return render(
        visit,
        "pools/item.html",
        item=item,
        context=item.context or {},
        answers=answers[::-1],
        suggestion=suggestion,
        confidence=confidence,
        gold=gold_of(db, project, item.id),
    )


@router.post("/projects/{project_id}/items/{item_id}", Access.REVIEWER)
def label_item(visit: ProjectVisit, item_id: PathId, value: Annotated[str, Form()]) -> Response:
    label_directly(visit.db, visit.member, item_id, value)
    return redirect(visit, f"/projects/{visit.project.id}/items/{item_id}?saved")


@router.post("/projects/{project_id}/items/{item_id}/erase", Access.ADMIN)
def erase_item(visit: ProjectVisit, item_id: PathId) -> Response:
    erasing.erase(visit.db, visit.project.id, item_id)
    return redirect(visit, f"/projects/{visit.project.id}/items?erased")

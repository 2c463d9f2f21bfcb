from typing import Annotated

from fastapi import Form, Response

from tamis.labelling.answers import label_directly
from tamis.labelling.leases import lock_for_labelling
from tamis.pools.models import FROM_READS, Item
from tamis.team import gold
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import go_back
from tamis.web.routing import PathId, page_router

router = page_router()


@router.post("/projects/{project_id}/items/{item_id}/gold", Access.REVIEWER)
def mark_gold(
    visit: ProjectVisit,
    item_id: PathId,
    practice: Annotated[bool, Form()] = False,
    feedback: Annotated[str, Form()] = "",
) -> Response:
    project = lock_for_labelling(visit.db, visit.project.id)
    gold.mark(visit.db, project, item_id, practice=practice, feedback=feedback)
    item = visit.get(Item, item_id)
    # The reviewer vouches for the label, so that no annotator can change it afterwards.
    if item.source in FROM_READS:
        label_directly(visit.db, visit.member, item_id, item.label)
    return go_back(visit)


@router.post("/projects/{project_id}/items/{item_id}/gold/remove", Access.REVIEWER)
def unmark_gold(visit: ProjectVisit, item_id: PathId) -> Response:
    gold.unmark(visit.db, lock_for_labelling(visit.db, visit.project.id), item_id)
    return go_back(visit)

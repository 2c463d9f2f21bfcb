from typing import Annotated, Any

from fastapi import Body, Query
from pydantic import BaseModel, ConfigDict

from tamis.labelling.answers import label_all_directly
from tamis.pools import erasing, listing, search
from tamis.pools.items_pages import MOST_AT_ONCE, ItemIds
from tamis.pools.listing import Filters
from tamis.rounds.suggestions import Suggestions
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import PathId, api_router

router = api_router("Items")


class ListedItem(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    external_id: str
    text: str
    label: Any
    source: str | None
    given: Any


class ItemPage(BaseModel):
    items: list[ListedItem]
    next: int | None
    indexed: bool


@router.get("/projects/{project_id}/items", Access.REVIEWER)
def list_items(visit: ProjectVisit, filters: Annotated[Filters, Query()]) -> ItemPage:
    """Pass `next` as `after` until it is null. Until `indexed`, `q` misses the newest items."""
    db, project = visit.db, visit.project
    model = Suggestions.serving(db, project) if filters.show == "doubt" else None
    indexed = search.is_complete(db, project.id)
    page = listing.find(db, project, filters, model)
    items = [ListedItem.model_validate(item) for item in page.items]
    return ItemPage(items=items, next=page.next, indexed=indexed)


@router.post("/projects/{project_id}/items/label", Access.REVIEWER, status_code=204)
def label_items(
    visit: ProjectVisit,
    items: Annotated[ItemIds, Body(max_length=MOST_AT_ONCE)],
    value: Annotated[Any, Body()],
) -> None:
    """Your decision on these items, which outranks their other answers."""
    label_all_directly(visit.db, visit.member, items, value)


@router.delete("/projects/{project_id}/items/{item_id}", Access.ADMIN, status_code=204)
def erase_item(visit: ProjectVisit, item_id: PathId) -> None:
    """Erases it with its answers. It is gone from the files too once the project is `idle`."""
    erasing.erase(visit.db, visit.project.id, item_id)

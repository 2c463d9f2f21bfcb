from typing import Annotated

from fastapi import Body

from tamis.projects import labels
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import api_router

router = api_router("Labels")

Field = Annotated[str, Body(embed=True)]


@router.post("/projects/{project_id}/labels", Access.ADMIN)
def add_label(visit: ProjectVisit, name: Field) -> tuple[str, ...]:
    return labels.add(visit.db, visit.project.id, name).settings.labels


@router.put("/projects/{project_id}/labels/order", Access.ADMIN)
def reorder_labels(visit: ProjectVisit, names: list[str]) -> tuple[str, ...]:
    return labels.reorder(visit.db, visit.project.id, names).settings.labels


@router.post("/projects/{project_id}/labels/rename", Access.ADMIN)
def rename_label(visit: ProjectVisit, label: Field, name: Field) -> tuple[str, ...]:
    """Answers and files that use the old name still count."""
    return labels.rename(visit.db, visit.project.id, label, name).settings.labels


@router.post("/projects/{project_id}/labels/merge", Access.ADMIN)
def merge_labels(visit: ProjectVisit, label: Field, into: Field) -> tuple[str, ...]:
    """Everything that has `label` gets `into`. This cannot be undone."""
    return labels.merge(visit.db, visit.project.id, label, into).settings.labels

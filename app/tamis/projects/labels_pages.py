from typing import Annotated, Literal

from fastapi import Form, Response

from tamis.projects import labels
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()

Field = Annotated[str, Form()]


def _saved(visit: ProjectVisit) -> Response:
    return redirect(visit, f"/projects/{visit.project.id}/settings/labels?saved")


@router.get("/projects/{project_id}/settings/labels", Access.ADMIN)
def label_settings(visit: ProjectVisit) -> Response:
    if visit.project.settings.task.kind == "score":
        return redirect(visit, f"/projects/{visit.project.id}/settings/rubric")
    return render(visit, "projects/labels.html")


@router.post("/projects/{project_id}/settings/labels", Access.ADMIN)
def add_label(visit: ProjectVisit, name: Field) -> Response:
    labels.add(visit.db, visit.project.id, name)
    return _saved(visit)


@router.post("/projects/{project_id}/settings/labels/move", Access.ADMIN)
def move_label(
    visit: ProjectVisit, label: Field, to: Annotated[Literal["up", "down"], Form()]
) -> Response:
    labels.move(visit.db, visit.project.id, label, -1 if to == "up" else 1)
    return _saved(visit)


@router.post("/projects/{project_id}/settings/labels/rename", Access.ADMIN)
def rename_label(visit: ProjectVisit, label: Field, name: Field) -> Response:
    labels.rename(visit.db, visit.project.id, label, name)
    return _saved(visit)


@router.post("/projects/{project_id}/settings/labels/merge", Access.ADMIN)
def merge_labels(visit: ProjectVisit, label: Field, into: Field) -> Response:
    labels.merge(visit.db, visit.project.id, label, into)
    return _saved(visit)

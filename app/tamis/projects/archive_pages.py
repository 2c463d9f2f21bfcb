from typing import Annotated

from fastapi import Form, Response

from tamis.projects import archive
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


@router.get("/projects/{project_id}/settings/archive", Access.ADMIN)
def archive_settings(visit: ProjectVisit) -> Response:
    return render(visit, "projects/archive.html")


@router.post("/projects/{project_id}/settings/archive", Access.ADMIN)
def archive_or_reopen(visit: ProjectVisit, archived: Annotated[bool, Form()]) -> Response:
    archive.set_archived(visit.db, visit.project.id, archived)
    return redirect(visit, f"/projects/{visit.project.id}/settings/archive?saved")


@router.post("/projects/{project_id}/delete", Access.ADMIN)
def delete_project(visit: ProjectVisit, name: Annotated[str, Form()] = "") -> Response:
    archive.delete_project(visit.db, visit.project.id, name)
    return redirect(visit, "/")


@router.post("/projects/{project_id}/abandon", Access.ADMIN)
def abandon_project(visit: ProjectVisit) -> Response:
    archive.delete_if_empty(visit.db, visit.project.id)
    return redirect(visit, "/")

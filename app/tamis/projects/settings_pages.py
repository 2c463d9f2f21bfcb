from typing import Annotated

from fastapi import Form, Response
from pydantic import BaseModel

from tamis.projects import service
from tamis.web.access import Access, ProjectVisit
from tamis.web.forms import lines
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


class GeneralForm(BaseModel):
    name: str
    guidelines: str = ""
    rules: str = ""
    blur: bool = False
    suggestions: bool = False


@router.get("/projects/{project_id}/settings", Access.ADMIN)
def general_settings(visit: ProjectVisit) -> Response:
    return render(visit, "projects/settings.html")


@router.post("/projects/{project_id}/settings", Access.ADMIN)
def save_general_settings(visit: ProjectVisit, form: Annotated[GeneralForm, Form()]) -> Response:
    changes = form.model_dump(exclude={"name"}) | {"rules": lines(form.rules)}
    project = service.change_settings(visit.db, visit.project.id, changes)
    project.name = service.checked_name(form.name)
    return redirect(visit, f"/projects/{project.id}/settings?saved")

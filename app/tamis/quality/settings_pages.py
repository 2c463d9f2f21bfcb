from typing import Annotated, Any

from fastapi import Form, Response
from pydantic import BaseModel

from tamis.errors import TamisError
from tamis.projects.service import change_settings
from tamis.quality.subgroups import subgroup_columns
from tamis.quality.summary import quality_of
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


class QualityForm(BaseModel):
    audit_percent: float
    audit_closed: bool = False
    budget: str = ""
    target: str = ""
    subgroup_column: str = ""


def _as_percent(share: float) -> float:
    return round(100 * share, 1)


@router.get("/projects/{project_id}/settings/quality", Access.ADMIN)
def quality_settings(visit: ProjectVisit) -> Response:
    return render(
        visit,
        "quality/settings.html",
        quality=quality_of(visit.db, visit.project),
        audit_percent=_as_percent(visit.project.settings.audit_share),
        columns=subgroup_columns(visit.project),
    )


@router.post("/projects/{project_id}/settings/quality", Access.ADMIN)
def save_quality_settings(visit: ProjectVisit, form: Annotated[QualityForm, Form()]) -> Response:
    project = visit.project
    if not 0 <= form.audit_percent <= 50:
        raise TamisError("The audit share runs from 0 to 50%.")
    if form.subgroup_column not in ("", *subgroup_columns(project)):
        raise TamisError(f"No imported file has a spare column “{form.subgroup_column}”.")
    changes: dict[str, Any] = {
        "audit_closed": form.audit_closed,
        "budget": form.budget.strip() or None,
        "target": form.target.strip() or None,
        "subgroup_column": form.subgroup_column,
    }
    # The form shows the share rounded, and saving that back must not move the audit.
    if form.audit_percent != _as_percent(project.settings.audit_share):
        changes["audit_share"] = form.audit_percent / 100
    change_settings(visit.db, project.id, changes)
    return redirect(visit, f"/projects/{project.id}/settings/quality?saved")

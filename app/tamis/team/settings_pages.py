from typing import Annotated

from fastapi import Form, Response
from pydantic import BaseModel, Field

from tamis.jobs.service import active_jobs
from tamis.kinds.base import AdjacentRule
from tamis.projects.service import change_settings
from tamis.team import rules
from tamis.team.gold import gold_counts
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()

Percent = Annotated[float, Field(ge=0, le=100)]


class TeamForm(BaseModel):
    overlap: int
    overlap_percent: Percent
    gold_percent: Percent
    adjacent_scores: AdjacentRule = "higher"


@router.get("/projects/{project_id}/settings/team", Access.ADMIN)
def team_settings(visit: ProjectVisit) -> Response:
    jobs = active_jobs(visit.db, visit.project.id)
    return render(
        visit,
        "team/settings.html",
        checks=gold_counts(visit.db, visit.project)[1],
        jobs=[job for job in jobs if job.kind == rules.APPLY_RULES.name],
    )


@router.post("/projects/{project_id}/settings/team", Access.ADMIN)
def save_team_settings(visit: ProjectVisit, form: Annotated[TeamForm, Form()]) -> Response:
    changes = form.model_dump(include={"overlap", "adjacent_scores"})
    changes |= {"overlap_share": form.overlap_percent / 100, "gold_share": form.gold_percent / 100}
    before = rules.terms(visit.project.settings)
    project = change_settings(visit.db, visit.project.id, changes)
    if before == rules.terms(project.settings):
        rules.apply(visit.db, project)  # Saving again makes up for a job that was cancelled.
    return redirect(visit, f"/projects/{project.id}/settings/team?saved")

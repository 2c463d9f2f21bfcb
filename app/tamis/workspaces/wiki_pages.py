from typing import Annotated

from fastapi import Form, Response

from tamis.errors import NotFound
from tamis.jobs.models import Job, JobState
from tamis.jobs.service import unserved_queues
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router
from tamis.workspaces import live_imports
from tamis.workspaces.live_imports import FETCH, WikiRequest
from tamis.workspaces.ranking import require_preset

router = page_router()


@router.post("/projects/{project_id}/wiki", Access.ADMIN)
def start_download(visit: ProjectVisit, form: Annotated[WikiRequest, Form()]) -> Response:
    require_preset(visit.project, "citation")
    job = live_imports.start(visit.db, visit.project, visit.user, form)
    return redirect(visit, f"/projects/{visit.project.id}/wiki/{job.id}")


@router.get("/projects/{project_id}/wiki/{job_id}", Access.ADMIN)
def watch_download(visit: ProjectVisit, job_id: PathId) -> Response:
    job = visit.get(Job, job_id)
    if job.kind != FETCH.name:
        raise NotFound(f"Job {job_id} is not a download from a wiki.")
    result = job.result
    if job.state == JobState.DONE and not (result["missing"] or result["limited"]):
        return redirect(visit, f"/projects/{visit.project.id}/imports/{result['import_id']}")
    return render(
        visit,
        "workspaces/wiki_download.html",
        block="status",
        job=job,
        asked=job.payload["request"],
        unserved=unserved_queues(visit.db),
    )

from typing import Any

from pydantic import BaseModel, ConfigDict

from tamis.jobs import service
from tamis.jobs.models import Job, JobState
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import PathId, api_router

router = api_router("Jobs")


class JobOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    title: str
    state: JobState
    progress: float
    step: str
    error: str | None
    result: Any


@router.get("/jobs/{job_id}", Access.ADMIN)
def get_job(visit: ProjectVisit, job_id: PathId) -> JobOut:
    return JobOut.model_validate(visit.get(Job, job_id))


@router.post("/jobs/{job_id}/cancel", Access.ADMIN)
def cancel_job(visit: ProjectVisit, job_id: PathId) -> JobOut:
    job = visit.get(Job, job_id)
    service.cancel(visit.db, job)
    return JobOut.model_validate(job)

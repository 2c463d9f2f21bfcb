from fastapi import Response

from tamis.jobs import service
from tamis.jobs.models import Job
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import go_back
from tamis.web.routing import PathId, page_router

router = page_router()


@router.post("/jobs/{job_id}/cancel", Access.ADMIN)
def cancel(visit: ProjectVisit, job_id: PathId) -> Response:
    service.cancel(visit.db, visit.get(Job, job_id))
    return go_back(visit)

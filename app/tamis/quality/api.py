from tamis.jobs.api import JobOut
from tamis.projects.locking import lock
from tamis.quality.service import request_cross_validation
from tamis.quality.summary import Quality, quality_of
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import api_router

router = api_router("Quality")


@router.get("/projects/{project_id}/quality", Access.REVIEWER)
def get_quality(visit: ProjectVisit) -> Quality:
    """How good the model is, and whether to go on labelling."""
    return quality_of(visit.db, visit.project)


@router.post("/projects/{project_id}/cross-validations", Access.ADMIN)
def cross_validate(visit: ProjectVisit) -> JobOut:
    """Measures a deep learner in a project that is drawn wholly at random."""
    project = lock(visit.db, visit.project.id)
    return JobOut.model_validate(request_cross_validation(visit.db, project))

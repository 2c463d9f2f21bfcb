from fastapi import Response

from tamis.jobs.service import live_workers, notable_jobs, unserved_queues
from tamis.projects.members import members_of
from tamis.quality.progress import corrections_by_round, label_balance
from tamis.rounds.publishing import trail
from tamis.rounds.service import serving_round
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


@router.get("/projects/{project_id}", Access.MEMBER)
def overview(visit: ProjectVisit) -> Response:
    db, project = visit.db, visit.project
    if not visit.member.reviews:
        return redirect(visit, f"/projects/{project.id}/label")
    return render(
        visit,
        "quality/overview.html",
        block="overview",
        serving=serving_round(db, project),
        yields=corrections_by_round(trail(db, project)),
        balance=label_balance(db, project),
        people=members_of(db, project.id),
        jobs=notable_jobs(db, project.id),
        workers=live_workers(db),
        unserved=unserved_queues(db),
    )

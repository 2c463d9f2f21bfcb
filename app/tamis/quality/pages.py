from fastapi import Response

from tamis.jobs.service import live_workers, notable_jobs, unserved_queues
from tamis.pools import imports
from tamis.projects.locking import lock
from tamis.projects.members import members_of
from tamis.quality.charts import learning_curve, mix_ups
from tamis.quality.progress import LATEST_LABELS, label_balance, labelled_without_footnote
from tamis.quality.service import request_cross_validation
from tamis.quality.summary import quality_of
from tamis.rounds.service import encoding_has_stopped, request_encoding, serving_round
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


@router.get("/projects/{project_id}", Access.MEMBER)
def overview(visit: ProjectVisit) -> Response:
    db, project = visit.db, visit.project
    if not visit.member.reviews:
        return redirect(visit, f"/projects/{project.id}/label")
    being_set_up = visit.member.administers and not (project.items or project.archived)
    if being_set_up and not visit.is_partial and (upload := imports.waiting(db, project)):
        return redirect(visit, f"/projects/{project.id}/imports/{upload.id}/preview")
    quality = quality_of(db, project)
    return render(
        visit,
        "quality/overview.html",
        block="overview",
        quality=quality,
        chart=learning_curve(quality.curve, project.settings.target),
        serving=serving_round(db, project),
        done=labelled_without_footnote(db, project),
        balance=label_balance(db, project),
        latest_labels=LATEST_LABELS,
        people=members_of(db, project.id),
        jobs=notable_jobs(db, project.id),
        encoding_has_stopped=encoding_has_stopped(db, project),
        workers=live_workers(db),
        unserved=unserved_queues(db),
    )


@router.get("/projects/{project_id}/quality", Access.REVIEWER)
def details(visit: ProjectVisit) -> Response:
    quality = quality_of(visit.db, visit.project)
    return render(visit, "quality/details.html", quality=quality, mix_ups=mix_ups)


@router.post("/projects/{project_id}/cross-validations", Access.ADMIN)
def cross_validate(visit: ProjectVisit) -> Response:
    request_cross_validation(visit.db, lock(visit.db, visit.project.id))
    return redirect(visit, f"/projects/{visit.project.id}")


@router.post("/projects/{project_id}/encodings", Access.ADMIN)
def resume_encoding(visit: ProjectVisit) -> Response:
    project = lock(visit.db, visit.project.id)
    if encoding_has_stopped(visit.db, project):
        request_encoding(visit.db, project)
    return redirect(visit, f"/projects/{project.id}")

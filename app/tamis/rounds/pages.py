from typing import Annotated, Literal

from fastapi import Form, Response, UploadFile
from fastapi.responses import FileResponse

from tamis.errors import NotFound, TamisError
from tamis.formats.write import WRITERS
from tamis.jobs.models import JobState
from tamis.jobs.service import notable_jobs, unserved_queues
from tamis.learning.learners.table import LEARNERS
from tamis.learning.strategies.table import STRATEGIES
from tamis.learning.task import Passage
from tamis.projects.locking import lock
from tamis.quality.summary import quality_of
from tamis.rounds import applying, choosing, contests, predicting
from tamis.rounds.models import Contest
from tamis.rounds.packaging import encoder_of
from tamis.rounds.service import request_round, serving_round
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import attachment
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


def _back(visit: ProjectVisit) -> Response:
    return redirect(visit, f"/projects/{visit.project.id}/model")


@router.get("/projects/{project_id}/model", Access.ADMIN)
def model(
    visit: ProjectVisit, part: Literal["serving", "applied", "contests"] = "serving"
) -> Response:
    db, project = visit.db, visit.project
    serving, contest = serving_round(db, project), db.get(Contest, project.id)
    serving = serving if serving and serving.has_model else None
    kinds = contests.CHALLENGE, contests.TUNE
    waiting = [kind for kind in kinds if contest and kind.name in contest.waiting]
    return render(
        visit,
        "rounds/model.html",
        block=part,
        serving=serving,
        encoder=serving and encoder_of(serving),
        learners=LEARNERS,
        strategies=STRATEGIES,
        quality=quality_of(db, project),
        rounds=[job for job in notable_jobs(db, project.id) if job.kind == "round"],
        unserved=unserved_queues(db),
        formats=applying.FORMATS,
        applied=contests.latest_job(db, project, applying.APPLY),
        challenge=contests.latest_job(db, project, contests.CHALLENGE),
        tuning=contests.latest_job(db, project, contests.TUNE),
        tunable=contests.learner_to_tune(project) in contests.TUNABLE,
        waiting={kind.name: len(contests.judges(db, project, kind)) for kind in waiting},
        fewest_judges=contests.FEWEST_JUDGES,
        displaced=choosing.displaced(db, project),
    )


@router.post("/projects/{project_id}/model/rounds", Access.ADMIN)
def retrain(visit: ProjectVisit) -> Response:
    request_round(visit.db, lock(visit.db, visit.project.id))
    return _back(visit)


@router.post("/projects/{project_id}/model/try", Access.REVIEWER)
def try_text(visit: ProjectVisit, text: Annotated[str, Form()] = "") -> Response:
    if not (text := text.replace("\r\n", "\n")).strip():
        raise TamisError("Type a text for the model to read.")
    kind = visit.project.settings.kind
    [said] = predicting.predict(visit.db, visit.project, [Passage(text)])
    return render(
        visit,
        "rounds/tried.html",
        said=kind.describe(said["value"], text),
        confidence=said["confidence"],
    )


@router.post("/projects/{project_id}/model/applications", Access.ADMIN, takes_file=True)
def apply(
    visit: ProjectVisit, format: Annotated[str, Form()] = "csv", file: UploadFile | None = None
) -> Response:
    upload = (file.filename, file.file) if file and file.filename else None
    applying.start(visit.db, visit.project, format, upload)
    return _back(visit)


@router.get("/projects/{project_id}/model/applications/latest", Access.ADMIN)
def download_applied(visit: ProjectVisit) -> Response:
    job = contests.latest_job(visit.db, visit.project, applying.APPLY)
    path = job and applying.folder_of(visit.project, job.payload["folder"]) / applying.RESULT
    if not (job and path and job.state == JobState.DONE and path.exists()):
        raise NotFound("No result is ready. Apply the model on the Model page.")
    media_type = WRITERS[job.payload["format"]].media_type
    return FileResponse(path, media_type=media_type, headers=attachment(job.result["name"]))


@router.post("/projects/{project_id}/model/challenges", Access.ADMIN)
def challenge(visit: ProjectVisit) -> Response:
    contests.request_challenge(visit.db, lock(visit.db, visit.project.id))
    return _back(visit)


@router.post("/projects/{project_id}/model/tunings", Access.ADMIN)
def tune(visit: ProjectVisit, trials: Annotated[int, Form(ge=2, le=200)] = 20) -> Response:
    contests.request_tuning(visit.db, lock(visit.db, visit.project.id), trials)
    return _back(visit)


@router.post("/projects/{project_id}/model/tunings/apply", Access.ADMIN)
def apply_tuning(visit: ProjectVisit) -> Response:
    choosing.apply_tuning(visit.db, lock(visit.db, visit.project.id))
    return _back(visit)


@router.post("/projects/{project_id}/model/stop-waiting", Access.ADMIN)
def stop_waiting(visit: ProjectVisit, job: Literal["challenge", "tune"]) -> Response:
    contests.stop_waiting(visit.db, lock(visit.db, visit.project.id), job)
    return _back(visit)


@router.post("/projects/{project_id}/model/go-back", Access.ADMIN)
def go_back(visit: ProjectVisit) -> Response:
    choosing.go_back(visit.db, lock(visit.db, visit.project.id))
    return _back(visit)

from functools import partial
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from tamis.jobs.api import JobOut
from tamis.learning.task import Passage
from tamis.projects.locking import lock
from tamis.rounds import predicting
from tamis.rounds.packaging import write_package
from tamis.rounds.service import request_round
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import finished_download
from tamis.web.routing import api_router

router = api_router("Models")


class PassageIn(BaseModel):
    text: str
    previous: str | None = None
    next: str | None = None
    section: str | None = None
    article: str | None = None


class PredictIn(BaseModel):
    items: list[PassageIn] = Field(min_length=1, max_length=100)


class PredictOut(BaseModel):
    predictions: list[dict[str, Any]]


@router.post("/projects/{project_id}/rounds", Access.ADMIN)
def run_round(visit: ProjectVisit) -> JobOut:
    """Retrains, rescores the pool and refills the queue now."""
    return JobOut.model_validate(request_round(visit.db, lock(visit.db, visit.project.id)))


@router.post("/projects/{project_id}/predict", Access.REVIEWER)
def predict(visit: ProjectVisit, body: PredictIn) -> PredictOut:
    passages = [
        Passage(item.text, item.model_dump(exclude={"text"}, exclude_none=True))
        for item in body.items
    ]
    return PredictOut(predictions=predicting.predict(visit.db, visit.project, passages))


@router.get("/projects/{project_id}/model", Access.ADMIN)
def download_model(visit: ProjectVisit) -> Response:
    """The serving model and its card, as a zip that `tamis predict` runs."""
    write = partial(write_package, visit.db, visit.project)
    return finished_download(f"model-{visit.project.id}.zip", "application/zip", write)

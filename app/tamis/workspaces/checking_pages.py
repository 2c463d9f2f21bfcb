"""Works down a model's list on the labelling screen: doubtful essays, or the worklist."""

from itertools import islice
from typing import Any, Literal

from fastapi import Response

from tamis.database.engine import reading
from tamis.labelling.cards import controls_mark
from tamis.pools.models import Item
from tamis.team import review
from tamis.team.deciding import Start, deal
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import render
from tamis.web.routing import page_router
from tamis.workspaces.essay_scores import EssayScores
from tamis.workspaces.ranking import require_preset
from tamis.workspaces.worklist import Worklist

router = page_router()

Preset = Literal["essay", "citation"]

_CANDIDATES = 100


@router.get("/projects/{project_id}/check/{preset}", Access.REVIEWER)
def check(visit: ProjectVisit, preset: Preset, start: Start = None) -> Response:
    require_preset(visit.project, preset)
    mark = controls_mark(visit.project.settings)
    start = start and visit.get(Item, start).id
    return render(visit, "workspaces/check.html", review_list=preset, start=start, mark=mark)


@router.post("/projects/{project_id}/check/{preset}/cards", Access.REVIEWER)
def cards_to_check(visit: ProjectVisit, preset: Preset, start: Start = None) -> dict[str, Any]:
    project = visit.project
    require_preset(project, preset)
    with reading() as db:
        if preset == "essay":
            listed = EssayScores(db, project).doubtful_ids()
        else:
            listed = Worklist.of(db, project).ids("model")
        passed = review.left_alone(db, project, visit.member)
    candidates = list(islice((id_ for id_ in listed if id_ not in passed), _CANDIDATES))
    return deal(
        visit, candidates, start, len(candidates) if len(candidates) < _CANDIDATES else None
    )

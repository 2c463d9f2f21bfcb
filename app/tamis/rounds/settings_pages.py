from collections.abc import Mapping
from typing import Annotated, Any, Literal

from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse

from tamis.learning.learners.table import LEARNERS, Learner
from tamis.learning.options import look_up
from tamis.learning.strategies.table import STRATEGIES, Strategy
from tamis.projects.service import change_settings
from tamis.projects.settings import Settings, challenger_learner
from tamis.rounds import networks
from tamis.rounds.models import Llm
from tamis.rounds.option_forms import fields_of, read_fields
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import fragment, redirect, render
from tamis.web.routing import page_router

router = page_router()

Part = Literal["learner", "strategy", "challenger"]
_PARTS: tuple[Part, ...] = ("learner", "strategy", "challenger")
_PLAIN = ("encoder", "pace", "batch_size")
Typed = Annotated[str, Form()]


def _row(part: Part, choice: str) -> Learner | Strategy:
    if part == "strategy":
        return look_up(STRATEGIES, choice, part)
    return look_up(LEARNERS, challenger_learner(choice) if part == "challenger" else choice, part)


def _chosen(settings: Settings, part: Part, choice: str) -> dict[str, Any]:
    row = _row(part, choice)
    options = {}
    if row is _row(part, getattr(settings, part)):
        options = getattr(settings, f"{part}_options")
    fields = fields_of(row.options, f"{part}.{row.name}", options, settings.task)
    return {"part": part, "row": row, "fields": fields, "changed": bool(options)}


async def _whole_form(request: Request) -> Mapping[str, Any]:
    return await request.form()


@router.get("/projects/{project_id}/settings/advanced", Access.ADMIN)
def advanced_settings(visit: ProjectVisit) -> Response:
    settings, llm = visit.project.settings, visit.db.get(Llm, visit.project.id)
    kind = settings.task.kind
    return render(
        visit,
        "rounds/settings.html",
        learners=[row for row in LEARNERS.values() if kind in row.kinds],
        strategies=[row for row in STRATEGIES.values() if kind in row.kinds],
        chosen={part: _chosen(settings, part, getattr(settings, part)) for part in _PARTS},
        llm={"model": llm.model, "url": llm.url, "has_key": bool(llm.key)} if llm else None,
    )


@router.get("/projects/{project_id}/settings/advanced/options", Access.ADMIN)
def options_of_choice(visit: ProjectVisit, part: Part = "learner") -> Response:
    settings = visit.project.settings
    choice = visit.request.query_params.get(part, getattr(settings, part))
    return HTMLResponse(fragment(visit, "rounds/options.html", one=_chosen(settings, part, choice)))


@router.post("/projects/{project_id}/settings/advanced", Access.ADMIN)
def save_advanced_settings(
    visit: ProjectVisit, form: Annotated[Mapping[str, Any], Depends(_whole_form)]
) -> Response:
    project = visit.project
    changes: dict[str, Any] = {name: str(form[name]) for name in (*_PLAIN, *_PARTS) if name in form}
    for part in _PARTS:
        row = _row(part, changes.get(part, getattr(project.settings, part)))
        prefix, task = f"{part}.{row.name}", project.settings.task
        if (options := read_fields(row.options, row.name, prefix, form, task)) is not None:
            changes[f"{part}_options"] = options
    change_settings(visit.db, project.id, changes, by_site_admin=visit.user.is_admin)
    return redirect(visit, f"/projects/{project.id}/settings/advanced?saved")


@router.post("/projects/{project_id}/settings/llm", Access.ADMIN)
def save_llm(visit: ProjectVisit, model: Typed = "", url: Typed = "", key: Typed = "") -> Response:
    networks.set_llm(visit.db, visit.project.id, model, url, key, by_site_admin=visit.user.is_admin)
    return redirect(visit, f"/projects/{visit.project.id}/settings/advanced?saved")

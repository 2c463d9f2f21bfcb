from typing import Annotated

from fastapi import Form, Response, UploadFile
from fastapi.responses import FileResponse

from tamis.comparisons import service
from tamis.comparisons.planning import Choices, learners_for, plan_from, strategies_for
from tamis.errors import NotFound, TamisError
from tamis.jobs.queues import Queue
from tamis.jobs.service import unserved_queues
from tamis.kinds.presets import PRESETS
from tamis.learning.options import look_up
from tamis.web.access import Access, UserVisit
from tamis.web.downloads import attachment
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()

# The report is one file, with its style inside it.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_FILES = {
    "report.html": "text/html",
    "results.csv": "text/csv",
    "results.json": "application/json",
}


class NewComparison(Choices):
    file: UploadFile


@router.get("/comparisons", Access.SITE_ADMIN)
def comparisons(visit: UserVisit, preset: str = "classification") -> Response:
    chosen = look_up(PRESETS, preset, "preset")
    return render(
        visit,
        "comparisons/list.html",
        preset=chosen,
        strategies=strategies_for(chosen),
        learners=learners_for(chosen),
        earlier=[(row, service.status_of(visit.db, row)) for row in service.newest(visit.db)],
    )


@router.post("/comparisons", Access.SITE_ADMIN, takes_file=True)
def start(visit: UserVisit, form: Annotated[NewComparison, Form()]) -> Response:
    if not form.file.filename:
        raise TamisError("Choose a labelled file to replay.")
    plan = plan_from(Choices.model_validate(form.model_dump(exclude={"file"})))
    comparison = service.start(visit.db, plan, form.file.filename, form.file.file)
    return redirect(visit, f"/comparisons/{comparison.id}")


@router.get("/comparisons/{comparison_id}", Access.SITE_ADMIN)
def show(visit: UserVisit, comparison_id: PathId) -> Response:
    comparison = service.get(visit.db, comparison_id)
    return render(
        visit,
        "comparisons/comparison.html",
        block="standing",
        comparison=comparison,
        state=service.status_of(visit.db, comparison),
        unserved=[queue for queue in unserved_queues(visit.db) if queue != Queue.QUICK],
    )


@router.post("/comparisons/{comparison_id}/cancel", Access.SITE_ADMIN)
def cancel(visit: UserVisit, comparison_id: PathId) -> Response:
    service.cancel(visit.db, service.get(visit.db, comparison_id, lock=True))
    return redirect(visit, f"/comparisons/{comparison_id}")


@router.post("/comparisons/{comparison_id}/resume", Access.SITE_ADMIN)
def resume(visit: UserVisit, comparison_id: PathId) -> Response:
    service.resume(visit.db, service.get(visit.db, comparison_id, lock=True))
    return redirect(visit, f"/comparisons/{comparison_id}")


@router.post("/comparisons/{comparison_id}/delete", Access.SITE_ADMIN)
def remove(visit: UserVisit, comparison_id: PathId) -> Response:
    service.remove(visit.db, service.get(visit.db, comparison_id, lock=True))
    return redirect(visit, "/comparisons")


@router.get("/comparisons/{comparison_id}/{name}", Access.SITE_ADMIN)
def result(visit: UserVisit, comparison_id: PathId, name: str) -> Response:
    folder = service.get(visit.db, comparison_id).folder
    if name not in _FILES or not (folder / name).exists():
        raise NotFound("This comparison has no such file. Its report comes when runs have ended.")
    headers = attachment(f"comparison-{comparison_id}-{name}")
    if name == "report.html":
        headers = {"Content-Security-Policy": _REPORT_POLICY}
    return FileResponse(folder / name, media_type=_FILES[name], headers=headers)

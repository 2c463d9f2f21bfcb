from typing import Annotated

from fastapi import Form, Response
from fastapi.responses import FileResponse

from tamis.errors import NotFound
from tamis.formats.write import WRITERS
from tamis.jobs.models import JobState
from tamis.jobs.service import unserved_queues
from tamis.pools import export, export_files, imports
from tamis.projects.locking import lock
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import attachment
from tamis.web.rendering import redirect, render
from tamis.web.routing import page_router

router = page_router()


@router.get("/projects/{project_id}/data", Access.ADMIN)
def data(visit: ProjectVisit) -> Response:
    latest = export_files.latest(visit.db, visit.project)
    return render(
        visit,
        "pools/data.html",
        block="export_status",
        imports=imports.imports_of(visit.db, visit.project),
        formats=export.formats_for(visit.project),
        export=latest,
        outdated=export_files.is_outdated(visit.project, latest),
        unserved=unserved_queues(visit.db),
    )


@router.post("/projects/{project_id}/exports", Access.ADMIN)
def start_export(
    visit: ProjectVisit, rows: Annotated[export.Rows, Form()], format: Annotated[str, Form()]
) -> Response:
    export_files.start(visit.db, lock(visit.db, visit.project.id), rows, format)
    return redirect(visit, f"/projects/{visit.project.id}/data")


@router.get("/projects/{project_id}/exports/latest", Access.ADMIN)
def download_export(visit: ProjectVisit) -> Response:
    job = export_files.latest(visit.db, visit.project)
    path = job and export_files.path_of(visit.project, job)
    if not (job and path and job.state == JobState.DONE and path.exists()):
        raise NotFound("No export is ready. Start one on the Data page.")
    media_type = WRITERS[job.payload["format"]].media_type
    return FileResponse(path, media_type=media_type, headers=attachment(job.result["name"]))

from typing import Annotated

from fastapi import Form, Response, UploadFile

from tamis.jobs.api import JobOut
from tamis.pools import export, imports
from tamis.pools.plan import LabelUse, Plan
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import table_download
from tamis.web.routing import api_router

router = api_router("Items")


@router.post("/projects/{project_id}/imports", Access.ADMIN, takes_file=True)
def import_file(
    visit: ProjectVisit,
    file: UploadFile,
    labels_are: Annotated[LabelUse | None, Form()] = None,
    encoding: Annotated[str | None, Form()] = None,
    skip_bad_rows: Annotated[bool, Form()] = False,
) -> JobOut:
    """Checks the whole file, then adds its rows. Columns are recognised by name."""
    upload = imports.receive(visit.db, visit.project, file.filename, file.file)
    plan = Plan(labels_are=labels_are, encoding=encoding, skip_bad_rows=skip_bad_rows)
    return JobOut.model_validate(imports.start(visit.db, visit.project, upload, plan))


@router.get("/projects/{project_id}/export", Access.ADMIN)
def export_labels(visit: ProjectVisit, format: str = "jsonl") -> Response:
    """One row per item. A model's value never appears as `label`."""
    return table_download(visit.project.name, format, *export.label_table(visit.project))

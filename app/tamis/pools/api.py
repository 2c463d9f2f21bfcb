from functools import partial
from typing import Annotated

from fastapi import Form, Response, UploadFile

from tamis.errors import NotFound
from tamis.jobs.api import JobOut
from tamis.jobs.models import Job
from tamis.pools import bad_rows, export, imports
from tamis.pools.models import Import
from tamis.pools.plan import LabelUse, Plan, named_columns
from tamis.web.access import Access, ProjectVisit
from tamis.web.downloads import table_download
from tamis.web.routing import PathId, api_router

router = api_router("Items")


@router.post("/projects/{project_id}/imports", Access.ADMIN, takes_file=True)
def import_file(
    visit: ProjectVisit,
    file: UploadFile,
    labels_are: Annotated[LabelUse | None, Form()] = None,
    encoding: Annotated[str | None, Form()] = None,
    skip_bad_rows: Annotated[bool, Form()] = False,
    column: Annotated[list[str] | None, Form()] = None,
) -> JobOut:
    """Checks the whole file, then adds its rows.

    Columns are recognised by name, or can be given as `column`, such as `text=Remarks`.
    """
    named = named_columns(column or [])
    plan = Plan(named=named, labels_are=labels_are, encoding=encoding, skip_bad_rows=skip_bad_rows)
    upload = imports.receive(visit.db, visit.project, file.filename, file.file)
    return JobOut.model_validate(imports.start(visit.db, visit.project, upload, plan))


@router.get("/jobs/{job_id}/bad-rows", Access.ADMIN)
def faulty_rows(visit: ProjectVisit, job_id: PathId, format: str = "csv") -> Response:
    """The rows that an import skipped or was refused for, each with its line and its problem."""
    job = visit.get(Job, job_id)
    if job.kind != imports.IMPORT.name:
        raise NotFound(f"Job {job_id} is not an import.")
    upload = visit.get(Import, job.payload["import_id"])
    table = partial(bad_rows.table, imports.folder_of(visit.project, upload))
    return table_download(f"{upload.file_name} faulty rows", format, table)


@router.get("/projects/{project_id}/export", Access.ADMIN)
def export_file(
    visit: ProjectVisit, format: str = "jsonl", rows: export.Rows = "labels"
) -> Response:
    """A row for each item, or for each answer. A model's value never appears as `label`.

    The header `Tamis-Notes` is a JSON list of what the format could not hold.
    """
    project = visit.project
    table = partial(export.table, project, rows, format)
    size = project.items if rows == "labels" else project.answers
    return table_download(export.file_stem(project, rows), format, table, rows=size)

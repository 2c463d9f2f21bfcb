from functools import partial
from typing import Annotated, Any

from fastapi import Form, Query, Response, UploadFile
from pydantic import BaseModel, ConfigDict

from tamis.errors import NotFound, TamisError
from tamis.formats.columns import ROLES
from tamis.formats.read import has_encoding, is_delimited
from tamis.formats.table import NotText
from tamis.jobs.models import JobState
from tamis.jobs.service import unserved_queues
from tamis.kinds.scores import whole_number
from tamis.names import name_key
from tamis.pools import bad_rows, imports
from tamis.pools.models import Import
from tamis.pools.plan import LabelUse, Plan
from tamis.pools.preview import preview
from tamis.pools.staging import UPLOAD
from tamis.web.access import Access, ProjectVisit
from tamis.web.apart import call_apart
from tamis.web.forms import lines
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()

_LARGEST_IN_PLACE = 3_000_000


class PreviewForm(BaseModel):
    """Besides these, `<role>_column` names the column for each role, or is empty."""

    model_config = ConfigDict(extra="allow")

    labels_are: LabelUse | None = None
    encoding: str = ""
    skip_bad_rows: bool = False
    labels: str | None = None
    low: str = ""
    high: str = ""
    traits: str = ""

    @property
    def roles(self) -> dict[str, str]:
        fields = self.model_extra or {}
        return {role: str(column) for role in ROLES if (column := fields.get(f"{role}_column"))}

    def plan(self) -> Plan:
        settings: dict[str, Any] = {} if self.labels is None else {"labels": lines(self.labels)}
        if self.low and self.high:
            settings["scale"] = [whole_number(self.low), whole_number(self.high)]
        if traits := lines(self.traits):
            settings["traits"] = traits
        return Plan(
            roles=self.roles or None,
            labels_are=self.labels_are,
            encoding=self.encoding or None,
            skip_bad_rows=self.skip_bad_rows,
            settings=settings,
        )


@router.post("/projects/{project_id}/imports", Access.ADMIN, takes_file=True)
def upload_file(visit: ProjectVisit, file: UploadFile) -> Response:
    upload = imports.receive(visit.db, visit.project, file.filename, file.file)
    return redirect(visit, f"/projects/{visit.project.id}/imports/{upload.id}/preview")


@router.get("/projects/{project_id}/imports/{import_id}/preview", Access.ADMIN)
def preview_file(
    visit: ProjectVisit, import_id: PathId, form: Annotated[PreviewForm, Query()]
) -> Response:
    project, upload = visit.project, visit.get(Import, import_id)
    if not imports.can_start(visit.db, project, upload):
        return redirect(visit, f"/projects/{project.id}/imports/{upload.id}")
    failed = imports.job_of(visit.db, upload)
    plan = Plan(**failed.payload["plan"]) if failed and not visit.is_partial else form.plan()
    path = imports.folder_of(project, upload) / UPLOAD
    look = partial(preview, path, upload.file_name, plan, project.settings)
    # A workbook, or a tool's export with a record for each answer, is read whole for its first row.
    is_heavy = path.stat().st_size > _LARGEST_IN_PLACE and not is_delimited(path, upload.file_name)
    try:
        seen = call_apart(look) if is_heavy else look()
    except TamisError as error:
        fault: dict[str, Any] = {
            "unreadable": str(error),
            "is_text": not isinstance(error, NotText) and has_encoding(path, upload.file_name),
        }
        return render(visit, "pools/preview.html", upload=upload, plan=plan, **fault)
    settings = project.settings
    typed = plan.settings
    # Choosing another column brings its own labels, unless the project has some already.
    found = [] if settings.labels else sorted(seen.labels, key=name_key)
    labels = (visit.is_partial and found) or typed.get("labels") or settings.labels or found
    known = set(map(name_key, [*labels, *settings.former_labels]))
    return render(
        visit,
        "pools/preview.html",
        upload=upload,
        plan=seen.plan,
        preview=seen,
        labels=labels,
        unknown=[name for name in seen.labels if name_key(name) not in known],
        scale=(visit.is_partial and not settings.scale and seen.scale)
        or typed.get("scale")
        or settings.scale
        or seen.scale,
        traits=typed.get("traits") or (settings.traits if len(settings.traits) > 1 else []),
    )


@router.post("/projects/{project_id}/imports/{import_id}", Access.ADMIN)
def start_import(
    visit: ProjectVisit, import_id: PathId, form: Annotated[PreviewForm, Form()]
) -> Response:
    upload = visit.get(Import, import_id)
    imports.start(visit.db, visit.project, upload, form.plan())
    return redirect(visit, f"/projects/{visit.project.id}/imports/{upload.id}")


@router.post("/projects/{project_id}/imports/{import_id}/again", Access.ADMIN)
def import_again(visit: ProjectVisit, import_id: PathId, skip_bad_rows: bool = False) -> Response:
    upload = visit.get(Import, import_id)
    imports.try_again(visit.db, visit.project, upload, skip_bad_rows=skip_bad_rows)
    return redirect(visit, f"/projects/{visit.project.id}/imports/{upload.id}")


@router.post("/projects/{project_id}/imports/{import_id}/discard", Access.ADMIN)
def discard_import(visit: ProjectVisit, import_id: PathId) -> Response:
    imports.discard(visit.db, visit.project, visit.get(Import, import_id))
    return redirect(visit, f"/projects/{visit.project.id}/data")


@router.get("/projects/{project_id}/imports/{import_id}", Access.ADMIN)
def watch_import(visit: ProjectVisit, import_id: PathId) -> Response:
    upload = visit.get(Import, import_id)
    job = imports.job_of(visit.db, upload)
    if job is None:
        if not imports.can_start(visit.db, visit.project, upload):
            raise NotFound("This file is no longer on the server. Upload it again.")
        return redirect(visit, f"/projects/{visit.project.id}/imports/{upload.id}/preview")
    # A first import with nothing to report leads straight to the first card.
    if visit.is_partial and job.state == JobState.DONE:
        result = job.result
        is_first = result["new"] == visit.project.items > visit.project.labelled
        if is_first and not any(
            result[name] for name in ("bad", "already_here", "answers", "notes")
        ):
            return redirect(visit, f"/projects/{visit.project.id}/label")
    return render(
        visit,
        "pools/import.html",
        block="status",
        upload=upload,
        job=job,
        has_bad_rows=bad_rows.exist(imports.folder_of(visit.project, upload)),
        has_file=imports.can_start(visit.db, visit.project, upload),
        unserved=unserved_queues(visit.db),
    )

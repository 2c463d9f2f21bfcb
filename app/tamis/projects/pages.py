from pathlib import PurePath
from typing import Annotated

from fastapi import Form, Response, UploadFile

from tamis.errors import NotFound
from tamis.kinds.presets import PRESETS
from tamis.pools import imports
from tamis.projects import service
from tamis.projects.members import join
from tamis.projects.models import Project, Role
from tamis.projects.settings import Settings
from tamis.quality.progress import labelled_without_footnote
from tamis.web.access import Access, UserVisit
from tamis.web.languages import language_names
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()


@router.get("/", Access.SIGNED_IN)
def home(visit: UserVisit) -> Response:
    others = service.other_projects(visit.db, visit.user) if visit.user.is_admin else []
    mine = service.projects_of(visit.db, visit.user)
    done = {
        project.id: labelled_without_footnote(visit.db, project)
        for project, member in mine
        if member.reviews
    }
    return render(visit, "projects/list.html", projects=mine, done=done, others=others)


@router.get("/new-project", Access.SITE_ADMIN)
def new_project(visit: UserVisit) -> Response:
    return render(visit, "projects/new.html", presets=PRESETS, languages=language_names())


@router.post("/new-project", Access.SITE_ADMIN, takes_file=True)
def create_project(
    visit: UserVisit,
    preset: Annotated[str, Form()],
    name: Annotated[str, Form()] = "",
    language: Annotated[str, Form()] = "en",
    file: UploadFile | None = None,
) -> Response:
    file_name = (file and file.filename) or ""
    settings = Settings.for_preset(preset, language=language)
    stem = PurePath(file_name.removesuffix(".bz2").removesuffix(".gz")).stem
    name = name.strip() or stem[:200] or "Untitled"
    project = service.create(visit.db, visit.user, name, settings)
    if not (file and file_name):
        return redirect(visit, f"/projects/{project.id}/data")
    visit.db.commit()
    upload = imports.receive(visit.db, project, file_name, file.file)
    return redirect(visit, f"/projects/{project.id}/imports/{upload.id}/preview")


@router.post("/join/{other_id}", Access.SITE_ADMIN)
def join_project(visit: UserVisit, other_id: PathId) -> Response:
    if visit.db.get(Project, other_id) is None:
        raise NotFound("There is no such project.")
    join(visit.db, other_id, visit.user, Role.ADMIN)
    return redirect(visit, f"/projects/{other_id}")

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from tamis.errors import TamisError
from tamis.jobs.service import active_jobs
from tamis.projects import service
from tamis.projects.models import Member, Project
from tamis.projects.settings import Settings
from tamis.web.access import Access, ProjectVisit, UserVisit
from tamis.web.routing import api_router

router = api_router("Projects")


class SettingsIn(BaseModel):
    """Any project setting may be given; these are the usual ones."""

    model_config = ConfigDict(extra="allow")

    labels: list[str] | None = None
    scale: tuple[int, int] | None = None
    language: str | None = None
    strategy: str | None = None
    learner: str | None = None
    encoder: str | None = None
    audit_share: float | None = None
    overlap: int | None = None


class ProjectIn(SettingsIn):
    name: str
    preset: Literal["moderation", "classification", "citation", "essay", "entities"]


class ProjectOut(BaseModel):
    id: int
    name: str
    preset: str
    kind: str
    labels: list[str]
    scale: tuple[int, int] | None
    role: str
    items: int
    answers: int
    idle: bool
    labelled: int | None
    corrected: int | None
    """Both hidden from annotators, who could tell colleagues' answers and given labels by them."""
    settings: dict[str, Any] | None


def _described(visit: UserVisit, project: Project, member: Member) -> ProjectOut:
    settings = project.settings
    return ProjectOut(
        id=project.id,
        name=project.name,
        preset=settings.preset,
        kind=settings.task.kind,
        labels=list(settings.labels),
        scale=settings.scale,
        role=member.role or "",
        items=project.items,
        answers=project.answers,
        labelled=project.labelled if member.reviews else None,
        idle=not active_jobs(visit.db, project.id),
        corrected=project.corrected if member.reviews else None,
        settings=settings.model_dump(mode="json") if member.administers else None,
    )


@router.get("/projects", Access.SIGNED_IN)
def list_projects(visit: UserVisit) -> list[ProjectOut]:
    return [_described(visit, *row) for row in service.projects_of(visit.db, visit.user)]


@router.post("/projects", Access.SITE_ADMIN)
def create_project(visit: UserVisit, body: ProjectIn) -> ProjectOut:
    choices = body.model_dump(exclude={"name", "preset"}, exclude_none=True)
    settings = Settings.for_preset(body.preset, **choices)
    if settings.missing:
        raise TamisError(settings.missing)
    project = service.create(visit.db, visit.user, body.name, settings)
    return _described(visit, project, visit.db.get_one(Member, (project.id, visit.user.id)))


@router.get("/projects/{project_id}", Access.MEMBER)
def get_project(visit: ProjectVisit) -> ProjectOut:
    """`idle` is true when no job of this project is waiting or running."""
    described = _described(visit, visit.project, visit.member)
    if described.idle:
        # A job may have ended since the project was read, and its counts must be included.
        visit.db.refresh(visit.project)
        described = _described(visit, visit.project, visit.member)
    return described


@router.patch("/projects/{project_id}/settings", Access.ADMIN)
def change_settings(visit: ProjectVisit, body: SettingsIn) -> ProjectOut:
    changes = body.model_dump(exclude_unset=True)
    project = service.change_settings(
        visit.db, visit.project.id, changes, by_site_admin=visit.user.is_admin
    )
    return _described(visit, project, visit.member)

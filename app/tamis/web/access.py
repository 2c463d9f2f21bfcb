"""Who is asking, and whether they may."""

from dataclasses import dataclass
from enum import Enum, auto
from secrets import compare_digest
from typing import Any, TypeVar

from fastapi import Request
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from tamis.accounts.credentials import csrf_token, holder_of
from tamis.accounts.models import User
from tamis.config import config
from tamis.database.engine import reading
from tamis.errors import Forbidden, NotFound, NotSignedIn
from tamis.jobs.models import Job
from tamis.labelling.models import Assignment
from tamis.projects.models import Member, Project

SESSION_COOKIE = "tamis_session"
CSRF_HEADER, CSRF_FIELD = "X-CSRF-Token", "csrf"

Record = TypeVar("Record")


class Access(Enum):
    """Every route declares one. The last three are roles in the project that its path names."""

    PUBLIC = auto()
    SIGNED_IN = auto()
    SITE_ADMIN = auto()
    MEMBER = auto()
    REVIEWER = auto()
    ADMIN = auto()


PROJECT_RULES = (Access.MEMBER, Access.REVIEWER, Access.ADMIN)


@dataclass
class Visit:
    """One request, inside its transaction."""

    request: Request
    db: Session
    user: User | None

    @property
    def is_partial(self) -> bool:
        """Whether htmx is asking for a part of the page."""
        return "hx-request" in self.request.headers

    @property
    def csrf(self) -> str:
        return csrf_token(self.request.cookies.get(SESSION_COOKIE, ""))

    def absolute(self, path: str) -> str:
        return (config().public_url or str(self.request.base_url).rstrip("/")) + path


@dataclass
class UserVisit(Visit):
    user: User


@dataclass
class ProjectVisit(UserVisit):
    project: Project
    member: Member

    def get(self, model: type[Record], id_: int) -> Record:
        """A row of this project, and of no other."""
        row: Any = self.db.get(model, id_)
        if row is None or row.project_id != self.project.id:
            raise NotFound(f"This project has no {model.__name__.lower()} {id_}.")
        return row


def _membership(project_id: Any) -> Select[Project, Member]:
    mine = select(Project, Member).join(Member).where(Member.user_id == bindparam("user"))
    return mine.where(Project.id == project_id, Member.role.is_not(None))


def _project_of(model: Any) -> Any:
    return select(model.project_id).where(model.id == bindparam("id")).scalar_subquery()


# The first of these in a route's path says which project it is about.
_MEMBERSHIP = {
    "project_id": _membership(bindparam("id")),
    "assignment_id": _membership(_project_of(Assignment)),
    "job_id": _membership(_project_of(Job)),
}


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def admit(request: Request, rule: Access) -> Visit:
    """Runs before the body is read, so that strangers cannot make the server store anything."""
    token, cookie = bearer_token(request), request.cookies.get(SESSION_COOKIE)
    with reading() as db:
        secret = cookie if token is None else token
        user = holder_of(db, secret, is_token=token is not None) if secret else None
        if rule == Access.PUBLIC:
            return Visit(request, db, user)
        if user is None:
            raise NotSignedIn("Sign in, or send a valid API token as “Authorization: Bearer …”.")
        request.state.user = user
        if rule in PROJECT_RULES:
            return ProjectVisit(request, db, user, *_admit_to_project(db, request, user, rule))
        if rule == Access.SITE_ADMIN and not user.is_admin:
            raise Forbidden("Only an admin of this installation can do that.")
        return UserVisit(request, db, user)


def _admit_to_project(
    db: Session, request: Request, user: User, rule: Access
) -> tuple[Project, Member]:
    name = next(name for name in _MEMBERSHIP if name in request.path_params)
    raw = request.path_params[name]
    row = None
    if raw.isascii() and raw.isdigit() and len(raw) < 19:
        row = db.execute(_MEMBERSHIP[name], {"id": int(raw), "user": user.id}).first()
    if row is None:
        # The same answer whether it exists or not.
        raise NotFound(f"There is no such {name.removesuffix('_id')} among your projects.")
    project, member = row
    if rule == Access.ADMIN and not member.administers:
        raise Forbidden("Only this project’s admins can do that.")
    if rule == Access.REVIEWER and not member.reviews:
        raise Forbidden("Only this project’s reviewers and admins can do that.")
    return project, member


async def refuse_forgery(visit: Visit) -> None:
    """A browser's write must come from our own pages. Tokens are never sent by themselves."""
    request = visit.request
    if visit.user and bearer_token(request) is not None:
        return
    origin = request.headers.get("origin")
    host = request.headers.get("host")
    if origin not in (None, config().public_url, f"http://{host}", f"https://{host}"):
        raise Forbidden(
            f"This request came from {origin}, which is not this server’s address. "
            "Behind a proxy, set TAMIS_PUBLIC_URL."
        )
    if visit.user:
        sent = request.headers.get(CSRF_HEADER) or (await request.form()).get(CSRF_FIELD)
        if not (isinstance(sent, str) and compare_digest(sent.encode(), visit.csrf.encode())):
            raise Forbidden("This page is out of date. Reload it, and try again.")

"""Who is asking, and whether they may."""

from dataclasses import dataclass
from enum import Enum, auto
from secrets import compare_digest
from typing import Any, TypeVar

from fastapi import Request
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from tamis.accounts.credentials import HOLDER, csrf_token, presented
from tamis.accounts.models import User
from tamis.config import config
from tamis.database.engine import glancing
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


def _membership(project_id: Any) -> Select[*tuple[Any, ...]]:
    theirs = (Member.user_id == User.id) & (Member.project_id == project_id)
    return (
        HOLDER.add_columns(Member, Project)
        .outerjoin(Member, theirs & Member.role.is_not(None))
        .outerjoin(Project, Project.id == Member.project_id)
    )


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
    secret = cookie if token is None else token
    name, id_ = _subject(request) if rule in PROJECT_RULES else (None, 0)
    with glancing() as db:
        who = presented(secret or "", is_token=token is not None) | {"id": id_}
        row = db.execute(_MEMBERSHIP[name] if name else HOLDER, who).first() if secret else None
    if rule == Access.PUBLIC:
        return Visit(request, db, row.User if row else None)
    if row is None:
        raise NotSignedIn("Sign in, or send a valid API token as “Authorization: Bearer …”.")
    user = request.state.user = row.User
    if name:
        _check_role(row.Member, rule, name)
        return ProjectVisit(request, db, user, row.Project, row.Member)
    if rule == Access.SITE_ADMIN and not user.is_admin:
        raise Forbidden("Only an admin of this installation can do that.")
    return UserVisit(request, db, user)


def _subject(request: Request) -> tuple[str, int]:
    """The path parameter that leads to a project, and its value. No row has the id 0."""
    name = next(name for name in _MEMBERSHIP if name in request.path_params)
    raw = request.path_params[name]
    return name, int(raw) if raw.isascii() and raw.isdigit() and len(raw) < 19 else 0


def _check_role(member: Member | None, rule: Access, name: str) -> None:
    if member is None:
        # The same answer whether it exists or not.
        raise NotFound(f"There is no such {name.removesuffix('_id')} among your projects.")
    if rule == Access.ADMIN and not member.administers:
        raise Forbidden("Only this project’s admins can do that.")
    if rule == Access.REVIEWER and not member.reviews:
        raise Forbidden("Only this project’s reviewers and admins can do that.")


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

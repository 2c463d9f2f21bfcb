from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Form, Response

from tamis.accounts import links
from tamis.accounts.models import User
from tamis.database.engine import reading
from tamis.projects.members import member_of, members_of, set_role
from tamis.projects.models import Role
from tamis.team import aside
from tamis.team.figures import person_figures, team_figures
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()


def only_works_here(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _people_page(visit: ProjectVisit, new_link: str | None = None) -> Response:
    db, project = visit.db, visit.project
    if visit.request.method != "GET" and not visit.is_partial:
        db.commit()  # Nobody should wait for the figures.
    with reading() as other:
        team = None if visit.is_partial else team_figures(other, project)
    return render(
        visit,
        "projects/people.html",
        block="invitations",
        people=members_of(db, project.id),
        team=team,
        invitations=links.open_invitations(db, project.id),
        new_link=new_link,
        local_only=only_works_here(visit.absolute("/")),
    )


@router.get("/projects/{project_id}/people", Access.ADMIN)
def people(visit: ProjectVisit) -> Response:
    return _people_page(visit)


@router.get("/projects/{project_id}/people/{user_id}", Access.ADMIN)
def person(visit: ProjectVisit, user_id: PathId) -> Response:
    db, project = visit.db, visit.project
    colleague = member_of(db, project.id, user_id)
    whole, periods = person_figures(db, project, user_id)
    return render(
        visit,
        "team/person.html",
        colleague=colleague,
        person=db.get_one(User, user_id),
        whole=whole,
        periods=periods,
        jobs=aside.jobs_for(db, colleague),
    )


@router.post("/projects/{project_id}/people/{user_id}/role", Access.ADMIN)
def change_role(visit: ProjectVisit, user_id: PathId, role: Annotated[Role, Form()]) -> Response:
    set_role(visit.db, visit.project.id, user_id, role)
    home = f"/projects/{visit.project.id}"
    return redirect(visit, f"{home}/people/{user_id}?saved" if visit.member.administers else home)


@router.post("/projects/{project_id}/people/{user_id}/remove", Access.ADMIN)
def remove(visit: ProjectVisit, user_id: PathId) -> Response:
    set_role(visit.db, visit.project.id, user_id, None)
    return redirect(visit, f"/projects/{visit.project.id}/people" if visit.member.role else "/")


@router.post("/projects/{project_id}/people/{user_id}/set-aside", Access.ADMIN)
def set_aside(
    visit: ProjectVisit, user_id: PathId, restore: Annotated[bool, Form()] = False
) -> Response:
    aside.request(visit.db, visit.project.id, user_id, aside=not restore)
    return redirect(visit, f"/projects/{visit.project.id}/people/{user_id}")


@router.post("/projects/{project_id}/invitations", Access.ADMIN)
def invite(
    visit: ProjectVisit,
    role: Annotated[Role, Form()],
    people: Annotated[int, Form(ge=1, le=1000)] = 1,
) -> Response:
    path = links.invitation_path(visit.db, visit.project.id, role, people)
    return _people_page(visit, visit.absolute(path))


@router.post("/projects/{project_id}/invitations/{link_id}/revoke", Access.ADMIN)
def revoke_invitation(visit: ProjectVisit, link_id: PathId) -> Response:
    links.revoke_invitation(visit.db, visit.project.id, link_id)
    return _people_page(visit)

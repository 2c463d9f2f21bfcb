from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Form, Response

from tamis.accounts import links
from tamis.projects.members import members_of
from tamis.projects.models import Role
from tamis.web.access import Access, ProjectVisit
from tamis.web.rendering import render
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
    return render(
        visit,
        "projects/people.html",
        block="invitations",
        people=members_of(visit.db, visit.project.id),
        invitations=links.open_invitations(visit.db, visit.project.id),
        new_link=new_link,
        local_only=only_works_here(visit.absolute("/")),
    )


@router.get("/projects/{project_id}/people", Access.ADMIN)
def people(visit: ProjectVisit) -> Response:
    return _people_page(visit)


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

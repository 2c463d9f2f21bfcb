from typing import Annotated

from fastapi import Form, Response

from tamis.accounts import managing, service
from tamis.accounts.models import User
from tamis.web.access import Access, UserVisit
from tamis.web.rendering import redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()

Flag = Annotated[bool, Form()]


def _page(visit: UserVisit, link_for: User | None = None) -> Response:
    return render(
        visit,
        "accounts/accounts.html",
        block="accounts",
        link_for=link_for,
        link=link_for and visit.absolute(managing.password_path(visit.db, link_for)),
        accounts=managing.accounts(visit.db),
    )


def _back(visit: UserVisit) -> Response:
    return redirect(visit, "/accounts?saved" if visit.user.is_admin else "/")


@router.get("/accounts", Access.SITE_ADMIN)
def accounts(visit: UserVisit) -> Response:
    return _page(visit)


@router.post("/accounts", Access.SITE_ADMIN)
def add_account(visit: UserVisit, name: Annotated[str, Form()] = "") -> Response:
    return _page(visit, service.add_user(visit.db, name))


@router.post("/accounts/{user_id}/password-link", Access.SITE_ADMIN)
def password_link(visit: UserVisit, user_id: PathId) -> Response:
    return _page(visit, managing.account(visit.db, user_id))


@router.post("/accounts/{user_id}/disabled", Access.SITE_ADMIN)
def set_disabled(visit: UserVisit, user_id: PathId, on: Flag) -> Response:
    managing.set_disabled(visit.db, managing.account(visit.db, user_id), on)
    return _back(visit)


@router.post("/accounts/{user_id}/admin", Access.SITE_ADMIN)
def set_admin(visit: UserVisit, user_id: PathId, on: Flag) -> Response:
    managing.set_admin(visit.db, managing.account(visit.db, user_id), on)
    return _back(visit)

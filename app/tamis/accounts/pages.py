from typing import Annotated

from fastapi import Form, Response

from tamis.accounts import credentials, links, service
from tamis.accounts.models import Link, LinkPurpose, User
from tamis.errors import Forbidden, NotSignedIn, TamisError, Throttled
from tamis.projects.members import join
from tamis.projects.models import Project, Role
from tamis.web.access import SESSION_COOKIE, Access, UserVisit, Visit
from tamis.web.languages import languages
from tamis.web.rendering import local_path, redirect, render
from tamis.web.routing import PathId, page_router

router = page_router()

Field = Annotated[str, Form()]


def _signed_in(visit: Visit, user: User, destination: str) -> Response:
    response = redirect(visit, destination)
    response.set_cookie(
        SESSION_COOKIE,
        credentials.start_session(visit.db, user),
        max_age=int(credentials.SESSION_LIFE.total_seconds()),
        httponly=True,
        secure=visit.absolute("").startswith("https:"),
        samesite="lax",
    )
    return response


def _address(visit: Visit) -> str:
    return visit.request.client.host if visit.request.client else ""


@router.get("/sign-in", Access.PUBLIC)
def sign_in_form(visit: Visit, next: str = "/") -> Response:
    unclaimed = not links.has_admin(visit.db)
    return render(visit, "accounts/sign_in.html", next=next, unclaimed=unclaimed)


@router.post("/sign-in", Access.PUBLIC)
def sign_in(visit: Visit, name: Field = "", password: Field = "", next: Field = "/") -> Response:
    try:
        user = service.check_password(visit.db, name, password, _address(visit))
    except (NotSignedIn, Throttled) as error:
        page = {"next": next, "name": name, "problem": str(error)}
        return render(visit, "accounts/sign_in.html", block=None, status=error.status, **page)
    return _signed_in(visit, user, local_path(next))


@router.post("/sign-out", Access.SIGNED_IN)
def sign_out(visit: UserVisit) -> Response:
    credentials.end_session(visit.db, visit.request.cookies.get(SESSION_COOKIE, ""))
    response = redirect(visit, "/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/welcome/{secret}", Access.PUBLIC)
def welcome(visit: Visit, secret: str) -> Response:
    """Opening a link spends nothing, since chat and mail programs open links too."""
    link = links.find(visit.db, secret)
    return render(
        visit,
        "accounts/welcome.html",
        link=link,
        person=link.user_id and visit.db.get(User, link.user_id),
        invited_to=link.project_id and visit.db.get(Project, link.project_id),
        shortest=service.SHORTEST_PASSWORD,
    )


@router.post("/welcome/{secret}", Access.PUBLIC)
def accept(visit: Visit, secret: str, name: Field = "", password: Field = "") -> Response:
    db = visit.db
    link = links.find(db, secret)
    db.commit()
    joins_as_self = link.purpose == LinkPurpose.INVITATION and visit.user
    needs_password = not joins_as_self and link.purpose != LinkPurpose.SIGN_IN
    password_hash = service.hash_password(password) if needs_password else None
    links.spend(db, link)
    user = joins_as_self or _person_of(visit, link, name)
    if password_hash:
        service.set_password(db, user, password_hash)
    if link.project_id and link.role:
        join(db, link.project_id, user, Role(link.role))
    destination = f"/projects/{link.project_id}" if link.project_id else "/"
    return redirect(visit, destination) if joins_as_self else _signed_in(visit, user, destination)


def _person_of(visit: Visit, link: Link, name: str) -> User:
    if link.user_id is None:
        return service.add_user(visit.db, name, is_admin=link.purpose == LinkPurpose.FIRST_ADMIN)
    user = visit.db.get_one(User, link.user_id)
    if user.disabled:
        raise Forbidden("This account is disabled. Ask an admin to enable it.")
    return user


def _account_page(visit: UserVisit, new_token: str | None = None) -> Response:
    return render(
        visit,
        "accounts/account.html",
        block="api_tokens",
        tokens=credentials.tokens_of(visit.db, visit.user),
        new_token=new_token,
        languages=languages(),
        shortest=service.SHORTEST_PASSWORD,
    )


@router.get("/account", Access.SIGNED_IN)
def account(visit: UserVisit) -> Response:
    return _account_page(visit)


@router.post("/account/password", Access.SIGNED_IN)
def change_password(visit: UserVisit, password: Field, current: Field = "") -> Response:
    password_hash = service.hash_password(password)
    if visit.user.password_hash:
        try:
            service.check_password(visit.db, visit.user.name, current, _address(visit))
        except NotSignedIn:
            raise TamisError("That is not your current password.") from None
    service.set_password(visit.db, visit.user, password_hash)
    return _signed_in(visit, visit.user, "/account?saved")


@router.post("/account/language", Access.SIGNED_IN)
def change_language(visit: UserVisit, language: Field = "") -> Response:
    visit.user.language = language if language in languages() else None
    return redirect(visit, "/account?saved")


@router.post("/account/tokens", Access.SIGNED_IN)
def create_token(visit: UserVisit) -> Response:
    return _account_page(visit, credentials.issue_token(visit.db, visit.user))


@router.post("/account/tokens/{token_id}/revoke", Access.SIGNED_IN)
def revoke_token(visit: UserVisit, token_id: PathId) -> Response:
    credentials.revoke_token(visit.db, visit.user, token_id)
    return _account_page(visit)

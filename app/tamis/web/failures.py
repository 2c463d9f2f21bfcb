"""Every failure becomes a message: JSON for the API, a page or a notice for people."""

import errno
import logging
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from tamis.errors import NotSignedIn, TamisError
from tamis.web.access import SESSION_COOKIE, Access, admit
from tamis.web.rendering import local_path, redirect_request, templates_for
from tamis.web.routing import API_PREFIX

log = logging.getLogger(__name__)


def _wants_json(request: Request) -> bool:
    accepts = request.headers.get("accept", "")
    return request.url.path.startswith(API_PREFIX) or accepts.startswith("application/json")


def _reply(request: Request, status: int, message: str) -> Response:
    if _wants_json(request) and SESSION_COOKIE not in request.cookies:
        return JSONResponse({"detail": message}, status)
    # After a fault, the database may not be able to say who is asking.
    user = admit(request, Access.PUBLIC).user if status < 500 else None
    templates = templates_for(request, user.language if user else None)
    message = templates.filters["translated"](message)
    if _wants_json(request):
        return JSONResponse({"detail": message}, status)
    if "hx-request" in request.headers:
        # The page stays as it is, with all that was typed, and the message appears above it.
        notice = templates.get_template("failure_notice.html").render(message=message)
        return HTMLResponse(notice, status, {"HX-Retarget": "#failure", "HX-Reswap": "innerHTML"})
    page = templates.get_template("failure.html")
    return HTMLResponse(page.render(message=message, status=status, user=user, csrf=""), status)


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case NotSignedIn() if not _wants_json(request):
            wanted = request.headers.get("hx-current-url") or str(request.url)
            return redirect_request(request, f"/sign-in?next={quote(local_path(wanted))}")
        case TamisError():
            return _reply(request, error.status, str(error))
        case RequestValidationError():
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
            return _reply(request, 422, f"“{field}”: {first['msg']}.")
        case HTTPException(status_code=404):
            return _reply(request, 404, "There is no page at this address.")
        case HTTPException():
            response = _reply(request, error.status_code, str(error.detail))
            response.headers.update(error.headers or {})
            return response
        case OperationalError():
            log.error("Database error: %s", error.orig)
            full = "full" in str(error.orig) or "No space" in str(error.orig)
            cause = "The database’s disk is full" if full else "The database is not answering"
            return _reply(request, 503, f"{cause}, so nothing was changed. Try again shortly.")
        case OSError(errno=errno.ENOSPC):
            return _reply(request, 507, "The server’s disk is full. Free some space and try again.")
    return _reply(
        request, 500, "Tamis has met a fault of its own. The server’s log has the details."
    )


def handle_failures(app: FastAPI) -> None:
    for kind in (TamisError, RequestValidationError, HTTPException, OperationalError, Exception):
        app.add_exception_handler(kind, _explain)

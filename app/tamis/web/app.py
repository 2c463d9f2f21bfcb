"""Builds the web application."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select

from tamis.features import feature_modules
from tamis.resources import STATIC
from tamis.web.access import Access, Visit
from tamis.web.failures import handle_failures
from tamis.web.headers import with_headers
from tamis.web.rendering import static_prefix
from tamis.web.routing import API_PREFIX, page_router

router = page_router()


@router.get("/healthz", Access.PUBLIC)
def health(visit: Visit) -> Response:
    visit.db.execute(select(1))
    return PlainTextResponse("ok")


def create_app() -> FastAPI:
    app = FastAPI(
        title="Tamis",
        version=version("tamis"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        # The stock documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    routers = [module.router for module in (*feature_modules("api"), *feature_modules("pages"))]
    # A request is tried against each route in turn.
    for each in sorted([*routers, router], key=lambda each: not each.is_busy):
        app.include_router(each.routes)
    app.mount(static_prefix(), StaticFiles(directory=STATIC))
    handle_failures(app)
    app.add_middleware(with_headers)
    return app

"""Pages, and parts of pages, from the same templates."""

from functools import cache, lru_cache, partial
from hashlib import blake2b
from typing import Any
from urllib.parse import urlsplit

from babel.dates import format_date
from babel.numbers import format_decimal, format_percent
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from tamis.resources import STATIC, TEMPLATES
from tamis.web.access import ProjectVisit, Visit
from tamis.web.languages import choose_language, translate, translations
from tamis.workspaces.paragraphs import Surroundings

# No raw HTML, and no images, which would tell another host who is reading.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table").disable("image")
)


@lru_cache(maxsize=256)
def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


@cache
def static_prefix() -> str:
    """Changes with any static file, so that browsers may keep them for good."""
    digest = blake2b(digest_size=4)
    for path in sorted(STATIC.rglob("*.*")):
        digest.update(path.read_bytes())
    return f"/static/{digest.hexdigest()}"


@cache
def environment(language: str) -> Environment:
    made: Any = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.i18n"],
    )
    made.install_gettext_translations(translations(language), newstyle=True)
    made.policies["ext.i18n.trimmed"] = True
    made.globals.update(language=language, static=static_prefix())
    made.filters.update(
        markdown=markdown,
        surroundings=Surroundings,
        translated=partial(translate, language=language),
        number=partial(format_decimal, locale=language),
        percent=partial(format_percent, locale=language),
        date=partial(format_date, locale=language),
    )
    return made


def templates_for(request: Request, language: str | None) -> Environment:
    return environment(choose_language(language, request.headers.get("accept-language", "")))


def fragment(visit: Visit, template: str, block: str | None = None, **values: Any) -> str:
    language = visit.user.language if visit.user else None
    page = templates_for(visit.request, language).get_template(template)
    values |= {"user": visit.user, "csrf": visit.csrf, "request": visit.request}
    if isinstance(visit, ProjectVisit):
        project = visit.project
        values |= {"project": project, "settings": project.settings, "member": visit.member}
        values["home"] = f"/projects/{project.id}"
    if block is None:
        return page.render(values)
    return "".join(page.blocks[block](page.new_context(values)))


def render(
    visit: Visit, template: str, *, block: str | None = None, status: int = 200, **values: Any
) -> HTMLResponse:
    """The page, or only its `block` when htmx asks. A block imports the macros that it uses."""
    html = fragment(visit, template, block if visit.is_partial else None, **values)
    return HTMLResponse(html, status)


def redirect_request(request: Request, path: str) -> Response:
    if "hx-request" in request.headers:
        return Response(headers={"HX-Redirect": path})
    return RedirectResponse(path, 303)


def redirect(visit: Visit, path: str) -> Response:
    return redirect_request(visit.request, path)


def local_path(url: str) -> str:
    """Keeps only what leads somewhere on this server."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "/"
    return "/" + parts.path.lstrip("/\\") + (f"?{parts.query}" if parts.query else "")


def go_back(visit: Visit) -> Response:
    return redirect(visit, local_path(visit.request.headers.get("referer", "/")))

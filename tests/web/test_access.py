"""Walks every route as every kind of visitor."""

import re

import pytest
from starlette.routing import Mount

from tamis.features import feature_modules
from tamis.web import app as web
from tamis.web.access import PROJECT_RULES, Access
from tests.comments import comments
from tests.site import app

ADMITTED = {
    Access.PUBLIC: {"nobody", "outsider", "annotator", "reviewer", "admin"},
    Access.SIGNED_IN: {"outsider", "annotator", "reviewer", "admin"},
    Access.SITE_ADMIN: {"outsider"},
    Access.MEMBER: {"annotator", "reviewer", "admin"},
    Access.REVIEWER: {"reviewer", "admin"},
    Access.ADMIN: {"admin"},
}


def declared_routes():
    for module in (*feature_modules("api", "pages"), web):
        yield from module.router.routes.routes


def test_every_route_declares_a_rule():
    routes = list(declared_routes())
    assert len(routes) > 30
    for route in routes:
        names_project = bool(re.search(r"{(project|assignment|job)_id}", route.path))
        assert names_project == (route.endpoint.rule in PROJECT_RULES), route.path
    # Whatever else the app serves must be the static files, or the API's description.
    others = [route for route in app().routes if hasattr(route, "path") and route not in routes]
    undeclared = [
        r.path for r in others if not (isinstance(r, Mount) or hasattr(r.endpoint, "rule"))
    ]
    assert undeclared == ["/api/v1/openapi.json"]


def test_each_route_refuses_whoever_its_rule_leaves_out(site):
    project = site.admin.create()
    site.admin.load(project, comments(10))
    assert site.admin.next(project)["id"] == 1
    outsider = site.person("outsider", is_admin=True)
    outsider.create()
    visitors = {"nobody": site.browser(), "outsider": outsider.http}
    for role in ("annotator", "reviewer", "admin"):
        visitors[role] = site.member(project, f"the {role}", role).http
    for route in declared_routes():
        path, [method] = re.sub(r"{\w+}", "1", route.path), route.methods
        for name, http in visitors.items():
            if name not in ADMITTED[route.endpoint.rule]:
                response = http.request(method, path)
                to_sign_in = response.headers.get("location", "").startswith("/sign-in?")
                refused = re.search(
                    "Only .* can do that|among your projects|Sign in, or", response.text
                )
                assert to_sign_in or refused, (name, method, path)
            elif method == "GET":
                assert http.get(path).status_code not in (401, 403, 500), (name, path)


@pytest.mark.parametrize("path", ["/sign-in", "/nowhere", "/api/v1/projects", "/healthz"])
def test_every_reply_carries_the_strict_policy(sqlite_site, path):
    policy = sqlite_site.browser().get(path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy

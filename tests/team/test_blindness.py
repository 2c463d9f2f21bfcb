"""A rater's whole view of the project must be the same whatever a colleague answered."""

import re

import pytest

from tamis.web.access import Access
from tests.team.steps import started
from tests.web.test_access import declared_routes

OPEN_TO_ANNOTATORS = (Access.PUBLIC, Access.SIGNED_IN, Access.MEMBER)
# These change the rater's own account, and reply with fresh secrets.
OWN_ACCOUNT = re.compile("/account/|/sign-out|/sign-in")


def everything_seen(rater, project, theirs, mine, value):
    """The reply to each route, for every id that exists. Any other route must refuse."""
    seen = {}
    for route in declared_routes():
        [method] = route.methods
        if method != "GET" and OWN_ACCOUNT.match(route.path):
            continue
        ids = (mine["id"], theirs["id"]) if "{assignment_id}" in route.path else (1,)
        for id_ in ids:
            path = re.sub(r"{\w+}", str(id_), route.path.replace("{project_id}", str(project)))
            body = {"value": value} if method != "GET" else None
            response = rater.http.request(method, path, json=body)
            if route.endpoint.rule not in OPEN_TO_ANNOTATORS or id_ != ids[0]:
                assert response.status_code in (403, 404), path
            headers = response.headers.get("tamis-reason"), response.headers.get("location")
            seen[method, path] = response.status_code, headers, response.text
            if method != "GET" and "{assignment_id}" in route.path:
                rater.answer(mine, value)
    return seen


@pytest.mark.parametrize(
    ("preset", "settings", "same", "different"),
    [
        ("essay", {"scale": [1, 6]}, 2, 6),
        ("entities", {"labels": ["PER"]}, [], [[0, 2, "PER"]]),
    ],
)
def test_neither_rater_can_tell_what_the_other_answered(
    sqlite_site, preset, settings, same, different
):
    project = started(sqlite_site, 1, preset, overlap=2, **settings)
    raters = [sqlite_site.member(project, name) for name in ("ana", "ben")]
    hands = [(rater, rater.next(project)) for rater in raters]
    for (rater, mine), (colleague, theirs) in (hands, hands[::-1]):
        rater.answer(mine, same)
        views = []
        for value in (same, different):
            colleague.answer(theirs, value)
            # A third reader, if there is work for one, must not show either.
            sqlite_site.admin.next(project)
            views.append(everything_seen(rater, project, theirs, mine, same))
        assert views[0] == views[1]
        assert sum(status == 200 for status, *_ in views[0].values()) >= 12

"""Schemathesis sends what the API's description allows, and what it forbids. No job is run."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from schemathesis import GenerationMode

from tests.comments import comments
from tests.site import app


@pytest.fixture
def same_examples(monkeypatch):
    """Even when derandomized, Hypothesis draws on the constants of whatever has been imported."""
    monkeypatch.setattr(providers, "_get_local_constants", Constants)
    providers.CONSTANTS_CACHE.cache.clear()
    yield
    providers.CONSTANTS_CACHE.cache.clear()


def test_no_request_gets_a_5xx(site, same_examples):
    admin = site.admin
    admin.load(admin.create(rules=["Be kind"]), comments(30))
    admin.next(1)
    schema = schemathesis.openapi.from_dict(app().openapi())
    operations = [result.ok() for result in schema.get_all_operations()]
    accepted = set()

    def fuzz(operation):
        @settings(
            max_examples=25,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.integers(0, 3)
        )
        def send(case, keeps_its_ids):
            # A made-up id is refused at the door, so most requests name rows that exist.
            if keeps_its_ids < 3:
                case.path_parameters = dict.fromkeys(case.path_parameters or {}, 1)
            request = case.as_transport_kwargs(base_url="http://testserver")
            del request["cookies"]
            if isinstance(request.get("data"), bytes | str):
                request["content"] = request.pop("data")
            response = admin.http.request(**request)
            assert response.status_code < 500, response.text
            if response.is_success:
                accepted.add(operation.label)

        send()

    for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
        fuzz(operation)
        if operation.path.endswith("/archived"):
            # Left archived, the project would refuse the later operations at the door.
            admin.api("PUT", "/projects/1/archived", json={"archived": False})
    assert len(accepted) > len(operations) / 2

from contextvars import ContextVar

import numpy  # noqa: F401
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tamis.learning import threads


@pytest.mark.parametrize(("cores", "set_to", "spared"), [(16, 1, 1), (2, 2, 1), (1, 1, 1)])
def test_sparing_a_core_never_adds_threads(monkeypatch, cores, set_to, spared):
    def counts():
        return {library["num_threads"] for library in threadpool_info()}

    monkeypatch.setattr(threads, "_cores", ContextVar("cores", default=cores))
    with threadpool_limits(set_to):
        with threads.sparing_a_core():
            assert counts() == {spared}
        assert counts() == {set_to}

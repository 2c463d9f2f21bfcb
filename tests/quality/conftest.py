import random

import pytest

from tamis.pools import slices


@pytest.fixture(autouse=True)
def fixed_chance(monkeypatch):
    """The same slices and picks in every run."""
    random.seed(0)
    real = slices.blake2b
    monkeypatch.setattr(slices, "blake2b", lambda text, salt, **size: real(text, **size))

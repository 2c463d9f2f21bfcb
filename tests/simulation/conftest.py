from types import SimpleNamespace

import pytest

from tamis.simulation import campaign


@pytest.fixture
def rounds(monkeypatch):
    """Records what every round is handed, and lets it run."""
    seen, run_round = [], campaign.run_round

    def recording(task, pool, evidence, candidates, method, **rest):
        handed = {"pool": pool, "evidence": evidence, "candidates": candidates, "method": method}
        seen.append(SimpleNamespace(**handed, **rest))
        return run_round(task, pool, evidence, candidates, method, **rest)

    monkeypatch.setattr(campaign, "run_round", recording)
    return seen

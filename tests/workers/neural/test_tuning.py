import pytest

from tamis.errors import TamisError
from tamis.learning.task import Evidence
from tamis_workers.neural.tuning import tune
from tests.workers.neural.lessons import TRAIN, VALIDATION, case, encoder


def tuned(trials, validation=VALIDATION, **extras):
    data = case("class")
    evidence = Evidence(data.labels(TRAIN[:32]))
    options = {"encoder": encoder(), "epochs": 4}
    return tune(data.task, data.pool, evidence, data.labels(validation), options, trials, **extras)


def test_ranks_trials_from_the_papers_space_and_prunes_laggards():
    reports = []
    results = tuned(10, progress=lambda *report: reports.append(report))
    assert len(results) == 10
    finished = [result.quality for result in results if not result.pruned]
    assert 5 <= len(finished) < 10
    assert [result.quality for result in results[: len(finished)]] == sorted(finished, reverse=True)
    tried = [result.options for result in results if result.options["learning_rate"]]
    assert len({options["learning_rate"] for options in tried}) == 9
    for options in tried:
        assert 1e-5 <= options["learning_rate"] <= 2e-5
        assert 0.001 <= options["weight_decay"] <= 0.1
        assert options["batch_size"] in (4, 8)
    shares = [share for share, _ in reports]
    assert shares == pytest.approx(sorted(shares))
    assert reports[-1][1].startswith("Trial 10 of 10: ")

    data = case("class")
    again = data.fit(
        options=results[0].options,
        evidence=Evidence(data.labels(TRAIN[:32])),
        validation=data.labels(VALIDATION),
    )
    assert data.quality(again, VALIDATION) == results[0].quality


def test_can_be_cancelled():
    def cancel(share, _):
        if share > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        tuned(2, progress=cancel)


def test_says_what_it_needs():
    with pytest.raises(TamisError, match="at least 20 validation labels, and there are 5"):
        tuned(2, VALIDATION[:5])
    with pytest.raises(TamisError, match="cannot be tuned"):
        tuned(2, learner="quick-scorer")

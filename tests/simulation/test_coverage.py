"""The quick form of `benchmarks/coverage.py`."""

from collections import defaultdict

import pytest

from benchmarks import coverage
from tests.simulation.files import class_rows, prepared, score_rows, span_rows


@pytest.mark.parametrize(
    ("rows", "preset", "strategy"),
    [
        (lambda: class_rows(3000, (0.95, 0.05)), "classification", "breaking-ties"),
        (lambda: score_rows(2000), "essay", "gaussian-entropy"),
        (lambda: span_rows(2000), "entities", "uncertainty-per-word"),
    ],
    ids=["class", "score", "spans"],
)
def test_the_interval_covers_the_pool_wide_figure_in_a_campaign(tmp_path, rows, preset, strategy):
    budgets = (150, 200, 260, 330, 400)
    simulation = prepared(tmp_path, rows(), preset=preset, strategies=[strategy], budgets=budgets)
    corpus, trials = coverage.resplit(simulation, 0), defaultdict(list)
    stages = coverage.stages(corpus, simulation.manifest.plan, 0)
    coverage.add_trials(trials, corpus, stages, 50, 0)
    for occasion in coverage.AUDIT_SIZES:
        result = coverage.coverage(trials[occasion])
        assert result.share >= 0.9, occasion
        assert result.width < 1.6 * result.needed, occasion
    if len(stops := trials[coverage.AT_THE_STOP]) >= 10:
        assert coverage.coverage(stops).share >= 0.9

import numpy as np
import pytest

from tamis.errors import TamisError
from tamis.simulation.campaign import Campaign, Setting
from tamis.simulation.plan import Plan
from tamis.simulation.workspace import Simulation, prepare, run_one
from tests.simulation.files import class_rows, finished, prepared, results, span_rows, written

SMALL = {"preset": "classification", "strategies": ["breaking-ties"], "budgets": [20, 45]}


def test_budgets_are_spent_exactly_and_runs_are_paired(tmp_path, rounds):
    random, active = results(finished(tmp_path, class_rows(600), **SMALL, batch=10)).values()
    for result in (random, active):
        assert [point.figures["items"] for point in result.points] == [20, 45]
        assert len(set(result.picks)) == 45
        assert result.points[-1].figures["metric"] > 0.6
    assert random.picks[:10] == active.picks[:10]
    assert random.picks[10:20] != active.picks[10:20]
    fitted = [(r.method.strategy, len(r.evidence.answered)) for r in rounds if r.evidence]
    assert fitted[:2] == [("random", 20), ("random", 45)]
    assert [size for _, size in fitted[2:]] == [10, 20, 30, 40, 45]


def test_word_budgets_are_never_overspent(tmp_path):
    settings = {"preset": "entities", "unit": "words", "budgets": [150, 300], "batch": 150}
    for result in results(finished(tmp_path, span_rows(120), **settings)).values():
        for point in result.points:
            assert point.budget - 14 < point.figures["words"] <= point.budget
        assert {"token_f1", "macro_f1", "bias", "ece"} <= result.points[-1].figures.keys()


def test_no_audit_label_test_row_or_copy_of_one_reaches_a_round(tmp_path, rounds):
    rows = list(class_rows(120))
    rows += [row | {"text": row["text"].upper()} for row in rows]
    settings = {"preset": "moderation", "budgets": [0, 50], "batch": 30, "audit_share": 0.4}
    simulation = prepared(tmp_path, rows, **settings)
    corpus, manifest = simulation.corpus, simulation.manifest
    campaign = Campaign(Setting(corpus, manifest.plan, manifest.runs[1].arm, 0))
    figures = campaign.finish().points[-1].figures

    def texts(pool, rows):
        return {passage.text.lower() for passage in pool.passages(rows)}

    hidden = texts(corpus.pool, campaign.audited) | texts(corpus.test, np.arange(len(corpus.test)))
    for round_ in rounds:
        seen = [round_.evidence.answered.rows, round_.evidence.given.rows, round_.candidates]
        assert not hidden & texts(round_.pool, np.concatenate(seen))
    assert (len(rounds), len(campaign.picks), figures["audit_labels"]) == (2, 30, 20)
    assert figures["audit_low"] < figures["audit_value"] < figures["audit_high"]
    read = [rows[id_ - 1] for id_ in corpus.pool.ids[np.append(campaign.picks, campaign.audited)]]
    assert figures["found"] == sum(row["given"] != row["label"] for row in read)


def test_a_run_is_repeatable_and_only_missing_or_stale_ones_are_pending(tmp_path):
    settings = SMALL | {"batch": 25}
    first = finished(tmp_path, class_rows(80), **settings)
    run = first.manifest.runs[1]
    before = first.path(run).read_bytes()
    first.path(run).unlink()
    assert first.pending() == [run]
    run_one(Simulation(first.folder), run.key)
    assert first.path(run).read_bytes() == before
    more = prepared(tmp_path, class_rows(80), **settings | {"seeds": 2})
    assert [run.seed for run in more.pending()] == [1, 1]
    assert len(prepared(tmp_path, class_rows(80), **SMALL, batch=24).pending()) == 2
    assert len(prepared(tmp_path, class_rows(81), **settings).pending()) == 2


def test_a_cancelled_run_leaves_no_result(tmp_path):
    simulation = prepared(tmp_path, class_rows(80), **SMALL)

    def cancel(share, step):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_one(simulation, simulation.manifest.runs[0].key, progress=cancel)
    assert simulation.pending() == simulation.manifest.runs


def test_a_feature_cache_is_reused_but_not_for_other_texts(tmp_path):
    rows, cache, plan = list(class_rows(80)), tmp_path / "cache", Plan.checked(SMALL)
    for folder in "ab":
        prepare(plan, written(tmp_path, rows), tmp_path / folder, features=cache)
    assert len(list(cache.glob("*/*"))) == 1
    rows[7]["text"] += " more"
    with pytest.raises(TamisError, match="features of other texts"):
        prepare(plan, written(tmp_path, rows), tmp_path / "c", features=cache)


def test_context_can_be_withheld(tmp_path):
    rows = [row | {"previous": "Before."} for row in class_rows(80)]
    for context in (True, False):
        pool = prepared(tmp_path, rows, **SMALL, context=context).corpus.pool
        assert pool.features.context.any() == bool(pool.passages([0])[0].context) == context


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"budgets": [500]}, "more than the 64 items"),
        ({"budgets": [0, 10]}, "budget of 0"),
        ({"seeds": 0}, "“seeds”"),
        ({"strategies": ["nope"]}, "no strategy “nope”"),
        ({"strategies": ["vog"]}, "needs gradients"),
        ({"learners": ["quick-scorer"]}, "does not work for the kind"),
        ({"strategy_options": {"nope": 1}}, "has the option “nope”"),
        ({"recipe": "kohl"}, "needs the preset “entities”"),
        ({"trials": 3}, "recipe “barber” only"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(tmp_path, settings, message):
    with pytest.raises(TamisError, match=message):
        prepared(tmp_path, class_rows(80), **SMALL | settings)

import numpy as np
import pytest

from tamis.simulation import recipes
from tamis.simulation.campaign import Networks
from tamis.simulation.plan import Plan
from tamis.simulation.report import write_report
from tamis_workers.neural.tuning import tune
from tests.simulation.files import class_rows, finished, results, score_rows, span_rows
from tests.tiny_models import tiny_bert


@pytest.mark.parametrize(
    ("name", "arms", "batch", "first", "last"),
    [
        ("alpet", 36, 60, 50, 500),
        ("kohl", 13, 500, 145, 14_145),
        ("pelicon", 8, 50, 1700, 2200),
        ("barber", 4, None, 32, 384),
    ],
)
def test_recipes_default_to_the_papers_settings(name, arms, batch, first, last):
    plan = Plan(preset=recipes.RECIPES[name].presets[0], recipe=name)
    recipes.check(plan)
    full = recipes.complete(plan, [10] * 15_000)
    assert (full.batch, full.budgets[0], full.budgets[-1]) == (batch, first, last)
    listed, notes = recipes.arms_of(plan)
    assert len(listed) == arms
    assert {arm.learner_options["recipe"] for arm in listed} == {name}
    assert ["LLM" in note for note in notes] == [True] * (name == "barber")


def test_alpet_trains_on_balanced_nested_subsets_of_disjoint_groups(tmp_path, rounds):
    simulation = finished(
        tmp_path,
        class_rows(200, (0.75, 0.25)),
        preset="citation",
        recipe="alpet",
        learners=["quick-classifier"],
        strategies=["random"],
        budgets=[4, 8],
        groups=2,
        batch=10,
        rounds=1,
    )
    trained = [round_.evidence.answered for round_ in rounds if round_.evidence]
    assert [np.bincount(part.values).tolist() for part in trained] == [[4, 4]] * 2 + [[8, 8]] * 2
    small, _, large, other = (set(part.rows) for part in trained)
    assert small < large
    assert not large & other
    assert write_report(simulation).arms[0].final["queried"] > 32


def test_alpet_says_when_a_class_runs_out(tmp_path):
    settings = {"learners": ["quick-classifier"], "strategies": ["random"], "budgets": [4, 40]}
    rows = class_rows(100, (0.8, 0.2))
    simulation = finished(tmp_path, rows, preset="citation", recipe="alpet", **settings)
    assert "1 of 6 groups trained, on smaller subsets" in write_report(simulation).notes[-1]


def test_kohl_reads_a_figure_after_every_round(tmp_path):
    settings = {"learners": ["quick-tagger"], "strategies": ["tag-count"], "rounds": 2, "batch": 10}
    simulation = finished(
        tmp_path, span_rows(100), preset="entities", recipe="kohl", initial=10, **settings
    )
    assert simulation.manifest.plan.budgets == (10, 20, 30)
    assert write_report(simulation).arms[1].areas["token_f1"].stepwise_p is not None


def test_pelicon_maps_once_then_relabels_or_keeps_old_labels(tmp_path, rounds):
    rows = list(class_rows(100, noise=0.4))
    simulation = finished(
        tmp_path,
        rows,
        preset="moderation",
        recipe="pelicon",
        strategies=["badge"],
        learner_options={"encoder": tiny_bert(tmp_path / "bert", layers=1), "batch_size": 64},
        initial=12,
        batch=10,
        rounds=1,
        validation=0,
    )
    mapping, *later = rounds
    assert (mapping.method.strategy, len(mapping.evidence.given)) == ("data-map", 80)
    assert not any(len(round_.evidence.given) for round_ in later)
    assert len({tuple(result.picks[:12]) for result in results(simulation).values()}) == 1
    last = [round_.evidence.answered for round_ in later if len(round_.evidence.answered) == 22]
    for answered, column in zip(last, ["label", "label", "given", "given"], strict=True):
        picked = [rows[id_ - 1] for id_ in simulation.corpus.pool.ids[answered.rows]]
        expected = [row["label"] for row in picked[:12]] + [row[column] for row in picked[12:]]
        assert [("calm", "rude")[value] for value in answered.values] == expected
    assert len(write_report(simulation).arms[1].flips) == 1


def test_pelicon_shows_the_strategy_the_given_labels(tmp_path):
    settings = {"learners": ["quick-classifier"], "strategies": ["likely-mislabelled"]}
    settings |= {"initial": 80, "batch": 15, "rounds": 1, "validation": 0}
    simulation = finished(
        tmp_path, class_rows(400), preset="moderation", recipe="pelicon", **settings
    )
    assert results(simulation)["likely-mislabelled (quick-classifier)"].flips[0][1] > 0.6


def test_barber_tunes_once_for_each_budget_and_runs_the_best_configurations(tmp_path, rounds):
    searches = []

    def counted(*args, **kwargs):
        searches.append(len(args[2].answered))
        return tune(*args, **kwargs)

    simulation = finished(
        tmp_path,
        score_rows(110),
        Networks(tune=counted),
        preset="essay",
        recipe="barber",
        strategies=["gaussian-entropy"],
        learner_options={"encoder": tiny_bert(tmp_path / "bert", layers=1), "epochs": 1},
        budgets=[24],
        rounds=2,
        trials=2,
        configurations=2,
    )
    assert searches == [24]
    active = [r for r in rounds if r.method.strategy == "gaussian-entropy"]
    assert [len(round_.evidence.answered) for round_ in active] == [16, 20, 24] * 2
    assert active[0].method.learner_options != active[3].method.learner_options
    final = write_report(simulation).arms[1].final
    assert final["best"] >= final["metric"]

"""The page's figure against the true one, which only a made-up pool can give."""

from dataclasses import replace

import pytest

from tamis.database.engine import reading
from tamis.learning.learners.table import LEARNERS
from tamis.quality.service import held_out_predictions
from tests.quality.campaigns import Campaign
from tests.simulation.files import class_rows, score_rows, span_rows

LABELS = ["calm", "rude"]


def assert_covers(campaign, quality, widest):
    estimate = quality["estimate"]
    assert quality["current"]
    assert estimate["low"] <= campaign.true_figure() <= estimate["high"]
    assert estimate["high"] - estimate["low"] < widest
    assert f"<strong>{estimate['value']:.2f}</strong>" in campaign.page()


def test_classes_get_no_figure_until_the_audit_has_enough_and_then_a_true_one(site):
    rows = class_rows(800, (0.7, 0.3))
    campaign = Campaign(site, "classification", rows, labels=LABELS, audit_share=0.5)
    early = campaign.label(20)
    assert (early["estimate"], early["obstacle"], early["curve"]) == (None, "too few", [])
    assert f"there are {early['sampled']}." in campaign.page()

    quality = campaign.label(35, 35)
    assert quality["basis"] == "audit"
    assert_covers(campaign, quality, 0.35)
    assert [point["labels"] for point in quality["curve"]] == [55, 90]
    assert 'class="band"' in campaign.page()
    assert sum(map(sum, quality["details"]["confusion"]["counts"])) == quality["sampled"]
    assert "What gets mixed up" in campaign.page("/quality")

    advice = campaign.change(budget=90)["advice"]
    assert (advice["stop"], advice["reason"]) == (True, "budget")
    assert advice["sentence"] in campaign.page()


def test_spans_get_a_true_figure(sqlite_site):
    settings = {"labels": ["PER", "LOC"], "audit_share": 0.5}
    campaign = Campaign(sqlite_site, "entities", span_rows(300), **settings)
    assert_covers(campaign, campaign.label(40, 50), 0.45)
    assert "(none)" in campaign.page("/quality")


def test_a_teacher_gives_up_none_of_64_scores(site):
    rows = [row | {"school": "AB"[n % 2]} for n, row in enumerate(score_rows(300))]
    campaign = Campaign(site, "essay", rows, columns=("text", "school"), scale=[0, 4])
    quality = campaign.label(60, 4)
    assert (quality["basis"], quality["sampled"]) == ("cross-validation", 64)
    assert campaign.project().audit_end == 0
    assert_covers(campaign, quality, 0.35)
    assert "Within one point" in campaign.page()

    with reading() as db:
        predicted = held_out_predictions(db, campaign.project())
    same = [campaign.truth[str(item - 1)] == score for item, score in predicted.items()]
    checks = {check["name"]: check for check in quality["details"]["traits"][0]["checks"]}
    assert len(same) == 64
    assert sum(same) / 64 == pytest.approx(checks["exact"]["value"])

    form = {"audit_percent": "16.7", "subgroup_column": "school", "target": "0.8"}
    saved = site.admin.http.post(f"/projects/{campaign.id}/settings/quality", data=form)
    assert saved.status_code == 303
    settings = campaign.project().settings
    assert (settings.audit_share, settings.target, settings.budget) == (1 / 6, 0.8, None)
    first, second = campaign.quality()["subgroups"]["score"]
    assert (first["name"], first["count"] + second["count"]) == ("A", 64)
    assert first["difference"] * first["count"] == pytest.approx(
        -second["difference"] * second["count"]
    )
    assert 'value="school" selected' in campaign.page("/settings/quality")
    assert "Difference" in campaign.page("/quality")


def test_moderation_counts_the_wrong_labels_left_and_follows_the_yield(sqlite_site):
    rows = list(class_rows(900, noise=0.2))
    settings = {"labels": LABELS, "audit_share": 0.4}
    campaign = Campaign(sqlite_site, "moderation", rows, columns=("text", "given"), **settings)
    before = campaign.project().round_id
    quality = campaign.label(10, 10, 10, 70)
    reviews, corrected = quality["reviews"], campaign.project().corrected
    left = sum(row["given"] != row["label"] for row in rows) - corrected
    assert reviews["wrong_labels_left"]["low"] <= left <= reviews["wrong_labels_left"]["high"]
    assert reviews["recent_reviewed"] == 50
    assert quality["advice"]["sentence"].startswith(f"Keep going: {reviews['recent_corrected']} of")
    stretches = [(s["first_round"], s["last_round"], s["reviewed"]) for s in reviews["by_round"]]
    assert stretches == [(before + 4, before + 4, 70), (2, before + 3, 30)]
    assert sum(stretch["corrected"] for stretch in reviews["by_round"]) == corrected
    assert f"Rounds 2–{before + 3}" in campaign.page()


def test_a_test_set_gives_the_figure_and_spares_the_audit(sqlite_site):
    rows = list(class_rows(400))
    campaign = Campaign(sqlite_site, "classification", rows[:250], labels=LABELS)
    campaign.load(rows[250:], ("text", "label"), labels_are="test")
    quality = campaign.label(30)
    assert (quality["basis"], quality["sampled"], quality["labels"]) == ("test set", 150, 30)
    assert_covers(campaign, quality, 0.2)
    assert campaign.project().audit_effort == 0


def test_the_audit_share_falls_once_the_interval_is_narrow(sqlite_site):
    rows = [
        row | {"text": row["label"] * 9 + f" {number}"}
        for number, row in enumerate(class_rows(400))
    ]
    campaign = Campaign(sqlite_site, "classification", rows, labels=LABELS, audit_share=0.5)
    campaign.label(30)
    assert campaign.project().audit_effort == 1
    campaign.label(130)
    assert campaign.project().audit_effort < 0.6


def test_a_deep_learner_is_cross_validated_only_on_request(sqlite_site, monkeypatch):
    slow = replace(LEARNERS["quick-scorer"], deep=True)
    monkeypatch.setitem(LEARNERS, slow.name, slow)
    rows = [
        row | {"label": {"ideas": 6 * row["label"], "style": row["label"]}}
        for row in score_rows(80)
    ]
    campaign = Campaign(sqlite_site, "essay", rows, scale=[0, 24], traits=["ideas", "style"])
    assert campaign.label(25)["obstacle"] == "on request"
    assert "Measure now" in campaign.page()

    sqlite_site.admin.http.post(f"/projects/{campaign.id}/cross-validations")
    quality = campaign.label(0)
    assert [trait["name"] for trait in quality["details"]["traits"]] == ["ideas", "style"]
    assert "Every check" in campaign.page()
    assert "Measure now" not in campaign.page()
    assert "Times" in campaign.page("/quality")


def test_the_curve_ends_at_the_latest_figure_and_keeps_its_points_apart(sqlite_site):
    rows = class_rows(300, (0.7, 0.3))
    campaign = Campaign(sqlite_site, "classification", rows, labels=LABELS, audit_share=0.5)
    assert [point["labels"] for point in campaign.label(70, 20, 1)["curve"]] == [70, 91]

from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import pytest

from tamis.database.engine import writing
from tamis.jobs import leases
from tamis.jobs.models import Worker
from tamis.labelling import picking
from tamis.learning.learners import classifier
from tamis.learning.learners.table import Learner
from tamis.learning.task import Evidence, Labels
from tests.comments import true_label
from tests.rounds.steps import deep_options, jobs, page, post, right_value, serving, started


@pytest.fixture
def trainings(monkeypatch):
    seen, real = [], Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda self, one: seen.append(one) or real(self, one))
    return seen


def challenged(admin, monkeypatch, options):
    project = started(admin, items=520, labels=60, challenger_options=options)
    post(admin, f"/projects/{project}/model/challenges")
    assert not jobs("challenge")
    assert "It starts once people have labelled 30" in page(admin, f"/projects/{project}/model")
    monkeypatch.setattr(picking, "_VALIDATION_SHARE", 1)
    while not jobs("challenge"):
        assert admin.label(project, true_label, 1)
    admin.settle(project)
    [job] = jobs("challenge")
    assert job.error is None
    return project, job.result


def test_a_challenger_that_wins_takes_over_until_the_admin_goes_back(site, monkeypatch, trainings):
    real = classifier.fit

    def misled(training):
        answered = training.evidence.answered
        wrong = Evidence(Labels(answered.rows, 1 - answered.values))
        return real(replace(training, evidence=wrong))

    monkeypatch.setattr(classifier, "fit", misled)
    admin = site.admin
    project, result = challenged(admin, monkeypatch, deep_options(epochs=15, learning_rate=0.005))
    assert result["won"]
    assert result["challenger"] > 0.8 > result["holder"]
    assert result["judges"] == 30
    holder, challenger = trainings[-2:]
    assert holder.evidence is challenger.evidence
    assert len(holder.evidence.answered) + 30 <= admin.project(project)["labelled"]
    assert not len(holder.validation) + len(challenger.validation)
    assert serving(project).learner == admin.project(project)["settings"]["learner"] == "fine-tune"
    assert serving(project).quality["learner"] == "fine-tune"
    assert "It took over" in page(admin, f"/projects/{project}/model")

    post(admin, f"/projects/{project}/model/go-back")
    admin.settle(project)
    assert (serving(project).learner, jobs("round")[-1].queue) == ("quick-classifier", "quick")
    assert admin.project(project)["settings"]["challenger"] == "off"


def test_a_challenger_that_loses_changes_nothing_and_can_be_tuned(sqlite_site, monkeypatch):
    admin = sqlite_site.admin
    project, result = challenged(admin, monkeypatch, deep_options(learning_rate=1e-9))
    model = f"/projects/{project}/model"
    assert not result["won"]
    assert result["holder"] > result["challenger"]
    assert serving(project).learner == "quick-classifier"
    assert "no clear win" in page(admin, model)
    assert admin.http.post(f"{model}/go-back").status_code == 409

    post(admin, f"{model}/tunings", data={"trials": 2})
    post(admin, f"/jobs/{jobs('tune')[0].id}/cancel")
    post(admin, f"{model}/tunings", data={"trials": 2})
    admin.settle(project)
    cancelled, tuned = jobs("tune")
    assert (cancelled.state, tuned.state, tuned.result["trials"]) == ("cancelled", "done", 2)
    found = {"learning_rate": 1.5e-5, "weight_decay": 0.02, "batch_size": 4}
    with writing() as db:
        db.merge(tuned).result = tuned.result | {"options": found}
    assert "Apply these settings" in page(admin, model)
    post(admin, f"{model}/tunings/apply")
    assert admin.project(project)["settings"]["challenger_options"] == deep_options(**found)
    # The labels that chose its settings cannot judge it.
    post(admin, f"{model}/challenges")
    assert "So far: 0." in page(admin, model)


def test_a_live_gpu_worker_brings_a_challenger_unasked(sqlite_site):
    admin = sqlite_site.admin
    project = started(admin, items=330, labels=300, challenger_options=deep_options(epochs=1))
    assert not jobs("challenge")
    with writing() as db:
        leases.report_alive(db, Worker(name="w", queues=["deep"], encodes=False, has_gpu=True))
    for _ in range(2):
        admin.round(project)
    assert [job.state for job in jobs("challenge")] == ["done"]


def test_a_small_pool_is_refused_a_challenger(sqlite_site):
    project = started(sqlite_site.admin)
    refusal = sqlite_site.admin.http.post(f"/projects/{project}/model/challenges")
    assert (refusal.status_code, "too few are left" in refusal.text) == (409, True)


def test_a_project_drawn_at_random_keeps_its_figure_beside_a_challenger(sqlite_site):
    admin, options = sqlite_site.admin, deep_options(learning_rate=1e-9)
    project = started(admin, "score", items=300, labels=0, challenger_options=options)
    admin.label(project, right_value("score"), 50)
    post(admin, f"/projects/{project}/model/challenges")
    while not jobs("challenge"):
        assert admin.label(project, right_value("score"), 1)
    admin.settle(project)
    assert jobs("challenge")[0].result["judges"] == 30
    quality = admin.api("GET", f"/projects/{project}/quality")
    assert (quality["basis"], quality["sampled"]) == ("cross-validation", quality["labels"] - 30)
    figure = f"{quality['estimate']['low']:.2f}"
    assert f"very likely between {figure}" in page(admin, f"/projects/{project}/model")
    card = ZipFile(BytesIO(admin.http.get(f"/api/v1/projects/{project}/model").content))
    assert f"95% interval {figure}" in card.read("README.md").decode()

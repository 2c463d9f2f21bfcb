import threading

import numpy as np
import pytest
from sqlalchemy import select

from tamis.database.engine import reading, writing
from tamis.jobs import leases
from tamis.jobs.models import Worker
from tamis.jobs.service import active_jobs
from tamis.labelling.models import Assignment, Purpose
from tamis.names import name_key
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis.rounds.service import serving_round
from tamis_workers import rounds as round_job
from tamis_workers.jobs import import_file
from tests.comments import comments, true_label
from tests.tiny_models import tiny_bert


@pytest.fixture
def trained_texts(monkeypatch):
    """Every text that a round has trained on, or was allowed to pick."""
    texts, real = set(), round_job.run_round

    def watched(task, pool, evidence, candidates, *rest, **options):
        rows = np.concatenate([evidence.answered.rows, evidence.given.rows, candidates])
        texts.update(name_key(passage.text) for passage in pool.passages(rows))
        return real(task, pool, evidence, candidates, *rest, **options)

    monkeypatch.setattr(round_job, "run_round", watched)
    return texts


def test_moderation_serves_the_wrong_labels_first(site):
    rows = comments(300, wrong_share=0.1)
    wrong = {row["id"] for row in rows if row["given"] != true_label(row)}
    project = site.admin.create("moderation", audit_share=0)
    site.admin.load(project, rows)
    served = {a["item"]["external_id"] for a in site.admin.label(project, true_label, 20)}
    assert len(served & wrong) >= 18
    assert site.admin.project(project)["corrected"] == len(served & wrong)


def test_classification_learns_from_nothing_and_suggestions_never_become_labels(site):
    project = site.admin.create()
    site.admin.load(project, comments(200))
    for _ in range(3):
        site.admin.label(project, true_label, 15)
        site.admin.settle(project)
    rows = site.admin.export(project)
    assert sum(row["label"] is not None for row in rows) == 45
    assert np.mean([row["suggestion"] == true_label(row) for row in rows]) > 0.9


def test_no_audit_text_or_copy_of_one_reaches_training(site, trained_texts):
    rows = comments(150, wrong_share=0.1)
    copies = [row | {"id": f"c{row['id']}", "text": f" {row['text'].upper()}"} for row in rows]
    project = site.admin.create("moderation", audit_share=0.4)
    site.admin.load(project, rows + copies)
    for _ in range(2):
        site.admin.label(project, true_label, 25)
        site.admin.settle(project)
    with reading() as db:
        audited = select(Item.text).join(Assignment).where(Assignment.purpose == Purpose.AUDIT)
        audit_texts = [name_key(text) for text in db.scalars(audited)]
    assert len(set(audit_texts)) == len(audit_texts) >= 5
    assert len(trained_texts) > 50
    assert not trained_texts & set(audit_texts)


def test_an_imported_test_set_and_its_copies_stay_out_of_training(site, trained_texts):
    rows = comments(30)
    project = site.admin.create(audit_share=0)
    site.admin.load(project, rows[:20])
    test_rows = [row | {"id": f"t{row['id']}", "label": true_label(row)} for row in rows[15:25]]
    trained_texts.clear()
    site.admin.load(project, test_rows, labels_are="test")
    site.admin.load(project, rows[20:])
    assert trained_texts == {row["text"] for row in rows[:15] + rows[25:]}


def test_cancelling_a_test_set_gives_back_only_texts_with_no_test_label_left(
    site, trained_texts, monkeypatch
):
    admin, rows = site.admin, comments(20)
    project = admin.create(audit_share=0)

    def labelled(prefix, rows):
        return [row | {"id": prefix + str(row["id"]), "label": true_label(row)} for row in rows]

    admin.load(project, rows[:15])
    admin.load(project, labelled("trusted", rows[15:]), labels_are="trust")
    admin.load(project, labelled("kept", rows[:5]), labels_are="test")
    monkeypatch.setattr(import_file, "_SLICE_SECONDS", 0)
    filler = [rows[0] | {"id": f"x{n}", "text": f"filler {n}", "label": "ok"} for n in range(2000)]
    job = admin.start_import(project, labelled("gone", rows[3:]) + filler, labels_are="test")
    site.run_one()
    with reading() as db:
        assert db.scalar(select(Item.id).where(Item.draw >= 0)) is None
    admin.api("POST", f"/jobs/{job['id']}/cancel")
    trained_texts.clear()
    assert admin.ended(job)["state"] == "cancelled"
    admin.settle(project)
    assert trained_texts == {row["text"] for row in rows[5:]}


@pytest.mark.parametrize("settings", [{"audit_share": 0}, {"strategy": "random"}])
def test_nothing_is_reserved_without_need(sqlite_site, trained_texts, settings):
    sqlite_site.admin.load(sqlite_site.admin.create(**settings), comments(60))
    assert len(trained_texts) == 60


def test_requests_for_a_round_merge(site):
    project = site.admin.create()
    site.admin.load(project, comments(10))
    site.admin.label(project, true_label, 3)
    jobs = {site.admin.api("POST", f"/projects/{project}/rounds")["id"] for _ in range(3)}
    assert len(jobs) == 1
    assert site.run_one()
    assert not site.run_one()


def test_a_round_for_settings_that_have_changed_is_not_published(site, monkeypatch):
    project = site.admin.create()
    site.admin.load(project, comments(20))
    real = round_job.run_round

    def overtaken(*arguments, **options):
        site.admin.change(project, strategy="entropy")
        return real(*arguments, **options)

    monkeypatch.setattr(round_job, "run_round", overtaken)
    assert site.admin.ended(site.admin.api("POST", f"/projects/{project}/rounds"))["result"] is None
    assert not site.admin.project(project)["idle"]


def announce_worker():
    with writing() as db:
        leases.report_alive(db, Worker(name="w", queues=["quick"], encodes=False, has_gpu=False))


def test_the_pace_rounds_hands_out_one_batch_and_then_retrains(site):
    announce_worker()
    project = site.admin.create(pace="rounds", batch_size=4, audit_share=0)
    site.admin.load(project, comments(10))
    batches = []
    while done := site.admin.label(project, true_label):
        batches.append(len(done))
        site.admin.settle(project)
    assert batches == [4, 4, 2]


def test_predictions_need_a_model_and_a_worker(site):
    project = site.admin.create()
    site.admin.load(project, comments(40))
    items = [{"text": "you stupid idiot"}, {"text": "thanks, lovely"}]

    def ask():
        return site.admin.http.post(f"/api/v1/projects/{project}/predict", json={"items": items})

    assert ask().status_code == 409
    site.admin.label(project, true_label)
    site.admin.settle(project)
    assert ask().status_code == 503
    announce_worker()
    replies = []
    asking = threading.Thread(target=lambda: replies.append(ask()))
    asking.start()
    while asking.is_alive():
        site.run_one()
        asking.join(0.02)
    assert [p["value"] for p in replies[0].json()["predictions"]] == ["toxic", "ok"]


def test_a_missing_encoder_leaves_n_grams_and_the_page_says_so(sqlite_site, tmp_path):
    admin = sqlite_site.admin
    project = admin.create("moderation", encoder=str(tmp_path / "absent"))
    admin.load(project, comments(40, wrong_share=0.1))
    assert admin.export(project)[0]["suggestion"]
    assert "words and letters alone" in admin.http.get(f"/projects/{project}").text

    tiny_bert(tmp_path / "tiny", [row["text"] for row in comments(40)])
    admin.change(project, encoder=str(tmp_path / "tiny"))
    admin.settle(project)
    assert "words and letters alone" not in admin.http.get(f"/projects/{project}").text
    assert len(list((tmp_path / "data/projects/1/features").iterdir())) == 1


@pytest.mark.parametrize(("took", "rest"), [(0.1, 1), (1, 2.5), (60, 5)])
def test_a_longer_round_gathers_answers_for_longer(sqlite_site, took, rest):
    admin = sqlite_site.admin
    admin.load(project := admin.create(), comments(30))
    with writing() as db:
        serving_round(db, db.get_one(Project, project)).seconds = took
    admin.label(project, true_label, 3)
    with reading() as db:
        [job] = active_jobs(db, project)
    assert (job.due_at - job.created_at).total_seconds() == pytest.approx(rest, abs=0.4)

import json
from concurrent.futures import ThreadPoolExecutor, wait
from http.server import ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from tamis.database.engine import writing
from tamis.jobs import leases
from tamis.jobs.models import Worker
from tamis.jobs.queues import Queue
from tamis.learning.learners.table import LEARNERS
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES
from tamis.rounds import publishing
from tamis_workers import pool_view, rounds
from tamis_workers.neural import llm_endpoint
from tamis_workers.worker import JobWorker
from tests.comments import comments, true_label
from tests.rounds.steps import (
    deep_options,
    jobs,
    page,
    post,
    queue,
    right_value,
    serving,
    started,
    tiny,
)
from tests.workers.neural.test_difficulty import KEY, Handler, completion


@pytest.fixture
def llm(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(llm_endpoint, "PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.reply = [], lambda prompt: completion(str(len(prompt) % 5 + 1))
        server.form = {"model": "m", "url": f"http://127.0.0.1:{server.server_port}", "key": KEY}
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def two_rounds(admin, learner, strategy):
    method = {"learner": learner, "strategy": strategy, "learner_options": deep_options()}
    project = started(admin, pace="rounds", batch_size=5, **method)
    admin.label(project, true_label, 5)
    admin.settle(project)
    overview = page(admin, f"/projects/{project}")
    assert "<dd>2</dd>" in overview.partition("Rounds of learning")[2][:40]
    assert "at random, because" not in overview
    assert all(row["suggestion"] in ("ok", "toxic") for row in admin.export(project))


@pytest.mark.parametrize(
    ("learner", "strategy"),
    [("pet", "alps"), ("fine-tune", "vog"), ("fine-tune", "fluctuation-history")],
)
def test_a_deep_method_completes_two_rounds(sqlite_site, learner, strategy):
    two_rounds(sqlite_site.admin, learner, strategy)
    assert {job.queue for job in jobs("round")} == {"deep"}


def test_trying_a_deep_model_needs_no_quick_worker(sqlite_site):
    admin = sqlite_site.admin
    project = started(admin, learner="fine-tune", learner_options=deep_options())
    with writing() as db:
        leases.report_alive(db, Worker(name="w", queues=["bulk"], encodes=False, has_gpu=False))
    body = {"items": [{"text": "thanks, lovely"}]}
    with ThreadPoolExecutor(1) as asker:
        reply = asker.submit(admin.api, "POST", f"/projects/{project}/predict", json=body)
        bulk = JobWorker([Queue.BULK])
        while not wait([reply], 0.02).done:
            for job in bulk.due_jobs():
                bulk.run_job(job.id)
    assert reply.result()["predictions"][0]["value"] in ("ok", "toxic")


def test_a_deep_method_completes_two_rounds_through_celery(team):
    two_rounds(team.owner, "fine-tune", "batchbald")


@pytest.mark.parametrize("kind", ["class", "score", "spans"])
def test_every_strategy_completes_a_live_round(sqlite_site, llm, kind):
    admin = sqlite_site.admin
    project = started(admin, kind, encoder=tiny(), pace="rounds", batch_size=4)
    post(admin, f"/projects/{project}/settings/llm", data=llm.form)
    rows = [row for row in STRATEGIES.values() if row.kinds[0] == kind]
    assert rows
    for row in rows:
        learner = next(
            one
            for one in LEARNERS.values()
            if kind in one.kinds and row.needs & FROM_LEARNER <= one.gives
        )
        options = deep_options() if learner.deep else {}
        admin.change(project, strategy=row.name, learner=learner.name, learner_options=options)
        admin.settle(project)
        last, now = jobs("round")[-1], serving(project)
        assert last.error is None, row.name
        assert (now.settings.strategy, now.has_model, len(queue(project))) == (row.name, True, 4)
        assert (last.queue == "deep") == (learner.deep or row.name in ("alps", "genai-difficulty"))


def test_history_and_the_last_network_survive_a_restart(sqlite_site, monkeypatch):
    admin, options = sqlite_site.admin, deep_options(start="previous")
    project = started(
        admin, learner="fine-tune", learner_options=options, strategy="fluctuation-history"
    )
    first = np.load(serving(project).folder / "memory.npz")["fluctuation"]
    for cached in (pool_view._store, pool_view._imported):
        cached.cache_clear()
    rounds._latest.clear()
    real, handed = rounds.run_round, {}
    monkeypatch.setattr(rounds, "run_round", lambda *a, **k: handed.update(k) or real(*a, **k))
    admin.round(project)
    second = np.load(serving(project).folder / "memory.npz")["fluctuation"]
    assert np.isfinite(first[0]).all()
    np.testing.assert_array_equal(second[1], first[0])
    assert handed["previous"] is not None


@pytest.mark.parametrize("fault", ["model", "verbalizer", "llm"])
def test_a_failure_names_its_cause_and_the_old_model_serves_on(sqlite_site, llm, tmp_path, fault):
    admin, kind = sqlite_site.admin, "score" if fault == "llm" else "class"
    project = started(admin, kind, items=90)
    post(admin, f"/projects/{project}/settings/llm", data=llm.form)
    llm.reply = lambda prompt: (503, json.dumps({"error": f"down, {KEY}"}))
    missing = deep_options(encoder=str(tmp_path / "absent"))
    unfit = deep_options(verbalizers={"ok": "extraordinarily"})
    changes, cause = {
        "model": ({"learner": "fine-tune", "learner_options": missing}, "could not be loaded"),
        "verbalizer": ({"learner": "pet", "learner_options": unfit}, "extraordinarily"),
        "llm": ({"strategy": "genai-difficulty"}, "503"),
    }[fault]
    before = serving(project).id, queue(project)
    admin.change(project, **changes)
    admin.settle(project)
    shown = page(admin, f"/projects/{project}/model")
    assert cause in jobs("round")[-1].error
    assert cause in shown
    assert KEY not in shown
    assert (serving(project).id, queue(project)) == before

    for _ in range(25):
        admin.label(project, right_value(kind), 1)
        admin.settle(project)
    assert [job.state for job in jobs("round") if job.queue == "deep"] == ["failed", "failed"]


def test_quick_work_goes_on_during_a_deep_job_and_only_old_folders_go(sqlite_site, monkeypatch):
    site, admin = sqlite_site, sqlite_site.admin
    monkeypatch.setattr(publishing, "_FOLDER_GRACE_SECONDS", -1)
    other = started(admin)
    project = started(admin, learner="fine-tune", learner_options=deep_options())
    folders = serving(project).folder.parent
    for _ in range(2):
        admin.round(project)
    assert len(list(folders.iterdir())) == 2

    real = rounds.measure_round

    def interrupted(new, *rest):
        monkeypatch.setattr(rounds, "measure_round", real)
        assert admin.label(project, true_label, 1)
        admin.round(other)
        admin.change(project, learner="quick-classifier")
        site.wait(lambda: serving(project).learner == "quick-classifier")
        assert (new.folder / "model/model.safetensors").exists()
        return real(new, *rest)

    monkeypatch.setattr(rounds, "measure_round", interrupted)
    job = admin.ended(admin.api("POST", f"/projects/{project}/rounds"))
    assert (job["state"], job["error"]) == ("cancelled", None)
    admin.round(project)
    assert not list(folders.glob("*/model/config.json"))


def test_a_deep_model_suggests_for_a_bounded_part_of_a_large_pool(sqlite_site, monkeypatch):
    monkeypatch.setattr("tamis.learning.reach.DEEP_CAP", 20)
    admin = sqlite_site.admin
    project = admin.create(
        learner="fine-tune", learner_options=deep_options(), pace="rounds", batch_size=3
    )
    admin.load(project, comments(60, wrong_share=0))
    suggested = sum(row["suggestion"] is not None for row in admin.export(project))
    assert 20 <= suggested <= 23
    assert f"{suggested} of 60 items have a suggestion" in serving(project).note

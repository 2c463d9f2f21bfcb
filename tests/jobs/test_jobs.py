import threading
from contextvars import ContextVar
from datetime import timedelta

import pytest
from sqlalchemy import update
from threadpoolctl import threadpool_info, threadpool_limits

from tamis.database.engine import writing
from tamis.database.schema import now
from tamis.jobs import leases
from tamis.jobs.models import Job
from tamis.labelling.models import Answer
from tamis.learning.threads import in_threads
from tamis_workers.running import run_claimed
from tests.comments import comments
from tests.team.steps import started


def let_leases_run_out():
    with writing() as db:
        db.execute(update(Job).values(lease_until=now() - timedelta(seconds=1)))
        leases.take_back(db)


@pytest.fixture
def project(site):
    return site.admin.create()


def test_a_job_is_claimed_once_and_waits_its_turn_in_a_lane(site, project):
    first, second = (site.admin.start_import(project, comments(2))["id"] for _ in range(2))
    assert leases.claim(second, "a") is None
    assert leases.claim(first, "a")
    assert leases.claim(first, "b") is None
    assert site.worker.due_jobs() == []


def test_a_worker_that_only_seemed_dead_can_change_nothing(site, project):
    job = site.admin.start_import(project, comments(5))
    stale = leases.claim(job["id"], "slow")
    let_leases_run_out()
    current = leases.claim(job["id"], "quick")
    run_claimed(stale)
    assert site.admin.project(project)["items"] == 0
    run_claimed(current)
    assert site.admin.project(project)["items"] == 5


@pytest.mark.parametrize("is_taken_away", [False, True])
def test_only_a_job_that_is_still_its_workers_logs_a_failure(
    sqlite_site, monkeypatch, caplog, is_taken_away
):
    def fail(_):
        if is_taken_away:
            let_leases_run_out()
        raise KeyError("gone")

    monkeypatch.setattr("tamis_workers.jobs.import_file.run", fail)
    job = sqlite_site.admin.start_import(sqlite_site.admin.create(), comments(5))
    run_claimed(leases.claim(job["id"], "worker"))
    assert ("KeyError" in caplog.text) != is_taken_away


def test_a_job_that_keeps_killing_its_worker_fails_with_a_cause(site, project):
    job = site.admin.start_import(project, comments(5))
    for _ in range(leases.MOST_INTERRUPTIONS):
        assert leases.claim(job["id"], "doomed")
        let_leases_run_out()
    assert "lack of memory" in site.admin.ended(job)["error"]


def test_with_no_worker_the_page_says_so_and_labelling_goes_on(site, project):
    site.admin.ended(site.admin.start_import(project, comments(5)))
    assert "No worker is running" in site.admin.http.get(f"/projects/{project}").text
    assert len(site.admin.label(project, lambda item: "ok")) == 5


def test_jobs_spare_a_core_only_while_answers_pour_in(sqlite_site, monkeypatch):
    admin, seen = sqlite_site.admin, []
    project = started(sqlite_site, 30)
    admin.settle(project)

    def look(_job):
        workers = in_threads(lambda _: threading.current_thread().name, [1, 2])
        seen.append((workers[0] != threading.current_thread().name, blas_threads()))

    def blas_threads():
        return max(pool["num_threads"] for pool in threadpool_info())

    monkeypatch.setattr("tamis_workers.jobs.round.run", look)
    monkeypatch.setattr("tamis.learning.threads._cores", ContextVar("cores", default=2))
    monkeypatch.setattr("tamis.labelling.answers._RUSH_TIME", timedelta(minutes=5))
    with threadpool_limits(2):
        for count in (19, 1):
            admin.label(project, lambda item: "ok", count)
            admin.round(project)
        with writing() as db:
            db.execute(update(Answer).values(created_at=now() - timedelta(minutes=6)))
        admin.round(project)
    assert seen == [(True, 2), (False, 1), (True, 2)]

"""Real servers and workers, running side by side and being killed."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sqlalchemy import select

from tamis.database.engine import reading
from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import live_workers
from tests.comments import comments, true_label
from tests.comparisons.test_comparisons import ended, runs_in, send
from tests.installation import Installation
from tests.servers import wait_until


@pytest.mark.parametrize("way", ["embedded", "team"])
def test_eight_annotators_at_once_never_share_an_item(request, way):
    installation = request.getfixturevalue(way)
    owner = installation.owner
    project = owner.create("moderation")
    owner.load(project, comments(200, wrong_share=0.2))
    people = [installation.colleague(owner, project, f"racer {n}") for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        hands = list(pool.map(lambda person: person.label(project, true_label), people))
    handed_out = [assignment["item"]["external_id"] for hand in hands for assignment in hand]
    assert sorted(handed_out, key=int) == [str(number) for number in range(1, 201)]
    assert sum(map(bool, hands)) > 1
    owner.settle(project)
    assert all(row["label"] == true_label(row) for row in owner.export(project))


def test_a_round_whose_worker_is_killed_is_run_again(own_installation):
    installation, admin = own_installation, own_installation.admin()
    project = admin.create("moderation", audit_share=0)
    admin.ended(admin.start_import(project, comments(3000, wrong_share=0.1)))
    answered = admin.label(project, true_label, 5)

    def freeze_a_worker_mid_round():
        running = select(Job).filter_by(kind="round", state="running")
        with reading() as db:
            job = db.scalar(running)
        if job is None:
            admin.api("POST", f"/projects/{project}/rounds")
            return None
        worker = psutil.Process(int(job.worker.rpartition(":")[2]))
        worker.suspend()
        with reading() as db:
            if db.scalar(running.filter_by(id=job.id)):
                return job, worker
        return worker.resume()

    job, worker = wait_until(freeze_a_worker_mid_round, "a round", pause=0.005)
    assert worker in psutil.Process().children(recursive=True)
    worker.kill()
    if installation.queues:
        installation.workers.append(installation.start_worker("quick"))
    assert admin.ended({"id": job.id})["state"] == "done"
    admin.settle(project)
    with reading() as db:
        assert db.get(Job, job.id).claim == job.claim + 1
    rows = admin.export(project)
    assert sum(row["source"] == "answer" for row in rows) == len(answered)
    assert all(row["suggestion"] for row in rows)


@pytest.mark.parametrize("signal", ["terminate", "kill"])
def test_the_embedded_server_leaves_no_worker_behind(tmp_path, signal):
    with Installation(tmp_path) as installation:
        children = psutil.Process(installation.web.pid).children()
        assert len(children) >= 4
        getattr(installation.web, signal)()
        assert installation.web.wait() == (0 if signal == "terminate" else -9)
        wait_until(lambda: not any(map(is_alive, children)), "the workers to end")
        assert "/welcome/" in installation.log
        assert "Traceback" not in installation.log


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_backup_and_restore_work_on_a_running_system(own_installation):
    admin = own_installation.admin()
    project = admin.create("moderation")
    admin.load(project, comments(50, wrong_share=0.1))
    admin.label(project, true_label, 5)
    own_installation.run("backup", "all.zip")
    admin.label(project, true_label, 5)
    own_installation.run("restore", "all.zip", "--replace")
    assert len(admin.label(project, true_label)) == 45
    admin.round(project)


@pytest.mark.parametrize("own_installation", ["team"], indirect=True)
def test_two_workers_share_an_encoding_and_one_finishes_it_alone(own_installation):
    installation, admin = own_installation, own_installation.admin()
    installation.workers.append(doomed := installation.start_worker("bulk"))

    def count_bulk_workers():
        with reading() as db:
            return sum(worker.encodes for worker in live_workers(db, Queue.BULK))

    def encoders():
        with reading() as db:
            return set(db.scalars(select(Job.worker).filter_by(kind="encode", state="running")))

    wait_until(lambda: count_bulk_workers() == 2, "both workers")
    project = admin.create("moderation")
    admin.start_import(project, comments(30_000, wrong_share=0.1))
    wait_until(lambda: len(encoders()) == 2, "both to be encoding", pause=0.005)
    doomed.kill()
    admin.settle(project)
    assert all(row["suggestion"] for row in admin.export(project))


@pytest.mark.parametrize("own_installation", ["team"], indirect=True)
def test_an_import_does_not_wait_for_a_celery_worker_that_is_stuck(own_installation):
    """Frozen, it is as busy as one that is downloading a model."""
    admin = own_installation.admin()

    def encoder_is_up():
        with reading() as db:
            return any(worker.encodes for worker in live_workers(db, Queue.BULK))

    wait_until(encoder_is_up, "the bulk worker")
    psutil.Process(own_installation.workers[1].pid).suspend()
    project = admin.create()
    assert admin.ended(admin.start_import(project, comments(20)))["state"] == "done"
    assert admin.next(project)


@pytest.mark.parametrize("own_installation", ["team"], indirect=True)
def test_two_celery_workers_split_a_comparisons_runs(own_installation):
    installation, admin = own_installation, own_installation.admin()
    installation.workers += [installation.start_worker("deep") for _ in range(2)]

    def both_are_up():
        with reading() as db:
            return len(live_workers(db, Queue.DEEP)) == 2

    wait_until(both_are_up, "both workers")
    address = send(admin, seeds=5).headers["location"]
    assert "The verdict" in ended(admin, address)
    assert len(runs_in(admin, address)) == 10
    with reading() as db:
        assert len(set(db.scalars(select(Job.worker).filter_by(kind="comparison_run")))) == 2

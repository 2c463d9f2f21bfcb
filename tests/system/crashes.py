"""Kills each part of an installation in turn while scripted annotators work."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
from sqlalchemy import create_engine, text

from tests.comments import comments, true_label
from tests.servers import wait_until

LONGEST_SECONDS = 1800


def insist(client, method, path, **options):
    """Retries until the server confirms, as the labelling screen does."""

    def attempt():
        try:
            response = client.http.request(method, f"/api/v1{path}", **options)
        except httpx.TransportError:
            return None
        assert response.is_success or response.status_code == 503, response.text
        return response.is_success and response

    return wait_until(attempt, "the server to come back", pause=0.2)


def annotate(client, project, confirmed, stop):
    deadline = time.monotonic() + LONGEST_SECONDS
    while not stop.wait(random.uniform(0.1, 0.5)) and time.monotonic() < deadline:
        response = insist(client, "POST", f"/projects/{project}/next")
        if response.status_code == 200:
            assignment = response.json()
            value = true_label(assignment["item"])
            insist(client, "PUT", f"/assignments/{assignment['id']}/answer", json={"value": value})
            confirmed.append((assignment["item"]["external_id"], value))


def crashes(installation):
    """Functions that each kill -9 one part, and start it again as a supervisor would."""

    def web():
        installation.web.kill()
        installation.web.wait()
        installation.start_web()

    def celery_worker():
        place = random.randrange(len(installation.workers))
        installation.workers[place].kill()
        installation.workers[place].wait()
        installation.workers[place] = installation.start_worker(installation.queues[place])

    def embedded_worker():
        children = psutil.Process(installation.web.pid).children()
        random.choice([c for c in children if "spawn_main" in " ".join(c.cmdline())]).kill()

    def server(name):
        def crash():
            installation.servers[name].kill()
            installation.servers[name].start()

        return crash

    if installation.servers:
        return [web, celery_worker, server("redis"), server("postgres")]
    return [web, embedded_worker]


def survive(installation, *, annotators, kills, items):
    """Asserts that nothing was lost, doubled or left stuck. Returns the number of answers."""
    admin = installation.admin()
    project = admin.create("moderation", audit_share=0)
    admin.load(project, comments(items, wrong_share=0.1))
    people = [installation.colleague(admin, project, f"person {n}") for n in range(annotators)]
    confirmed, stop = [], threading.Event()
    with ThreadPoolExecutor(annotators) as pool:
        working = [pool.submit(annotate, person, project, confirmed, stop) for person in people]
        try:
            for crash in itertools.islice(itertools.cycle(crashes(installation)), kills):
                enough = len(confirmed) + annotators
                wait_until(lambda enough=enough: len(confirmed) >= enough, "labelling to go on")
                time.sleep(random.uniform(0, 1))
                crash()
        finally:
            stop.set()
        for work in working:
            work.result()
    wait_until(lambda: insist(admin, "GET", f"/projects/{project}").json()["idle"], "the jobs")

    rows = admin.export(project)
    assert sorted((r["id"], r["label"]) for r in rows if r["source"] == "answer") == sorted(
        confirmed
    )
    environment = installation.environment
    url = environment.get(
        "TAMIS_DATABASE_URL", f"sqlite:///{environment['TAMIS_DATA_DIR']}/tamis.db"
    )
    with create_engine(url.replace("postgresql:", "postgresql+psycopg:")).connect() as db:
        assert db.scalar(text("SELECT count(*) FROM answers")) == len(confirmed)
        assert db.scalar(text("SELECT count(*) FROM jobs WHERE state <> 'done'")) == 0
        assert db.scalar(text("SELECT max(labelled) FROM rounds")) == len(confirmed)
    return len(confirmed)

"""Tamis inside the test's own process, on a real database. Jobs run when a test waits for them."""

from functools import cache

from fastapi.testclient import TestClient
from sqlalchemy import update

from tamis.accounts.credentials import issue_token
from tamis.accounts.service import add_user
from tamis.database.engine import writing
from tamis.database.schema import now
from tamis.jobs.models import Job, JobState
from tamis.jobs.queues import Queue
from tamis.web.app import create_app
from tamis_workers.worker import JobWorker
from tests.client import Client

app = cache(create_app)


class Site:
    def __init__(self):
        self.worker = JobWorker(list(Queue))
        self.admin = self.person("admin", is_admin=True)

    def browser(self, **options):
        """A visitor with a cookie jar, and no token."""
        return TestClient(app(), follow_redirects=False, **options)

    def person(self, name, *, is_admin=False):
        with writing() as db:
            token = issue_token(db, add_user(db, name, is_admin=is_admin))
        return Client(self.browser(headers={"Authorization": f"Bearer {token}"}), self.wait)

    def member(self, project, name, role="annotator"):
        return self.admin.invite(project, self.person(name), role)

    def run_one(self):
        """Runs the next job without waiting for its delay. Returns whether there was one."""
        with writing() as db:
            waiting = update(Job).where(Job.state == JobState.QUEUED, Job.due_at > now())
            db.execute(waiting.values(due_at=now()))
        due = self.worker.due_jobs()
        if due:
            self.worker.run_job(due[0].id)
        return bool(due)

    def wait(self, condition):
        for _ in range(1000):
            if value := condition():
                return value
            assert self.run_one(), "No job is left to run, and the condition does not hold"
        raise AssertionError("The jobs never end")

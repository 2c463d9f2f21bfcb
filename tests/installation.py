"""Tamis as real processes, for browser tests, fault tests and benchmarks."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial

import httpx

from tests.client import Client
from tests.servers import Postgres, Redis, free_port, wait_until

QUEUES = ("quick", "bulk", "deep")


class Installation:
    """Embedded by default. Given a Redis URL, it runs a Celery worker for each of `queues`."""

    def __init__(
        self, folder, *, queues=QUEUES, command=(sys.executable, "-m", "tamis"), **settings
    ):
        self.folder, self.command, self.port = folder, list(command), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.queues = queues if settings.get("redis_url") else ()
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("TAMIS_")}
        for name, value in ({"data_dir": folder / "data"} | settings).items():
            self.environment[f"TAMIS_{name.upper()}"] = str(value)
        self.web, self.workers = None, []

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self.start_web()
            self.workers = [self.start_worker(queue) for queue in self.queues]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        self.web.terminate()
        for process in (self.web, *self.workers):
            process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def spawn(self, *arguments):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [*self.command, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

    def start_web(self, *arguments):
        self.web = self.spawn(*(arguments or ["serve"]), "--port", str(self.port))
        wait_until(self._is_up, "the web server")

    def _is_up(self):
        assert self.web.poll() is None, self.log
        try:
            return httpx.get(f"{self.url}/healthz", timeout=60).is_success
        except httpx.TransportError:
            return False

    def start_worker(self, queue):
        return self.spawn("worker", "--queue", queue)

    def run(self, *arguments):
        """Runs a `tamis` command that must succeed, and returns what it printed."""
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def client(self, token, patience=240):
        headers = {"Authorization": f"Bearer {token}"}
        http = httpx.Client(base_url=self.url, headers=headers, timeout=patience)
        return Client(http, partial(wait_until, what="a job", seconds=patience))

    def admin(self, name="admin", **options):
        self.run("user", "add", name, "--admin")
        return self.client(self.run("token", name), **options)

    def colleague(self, admin, project, name, role="annotator", password="a long password"):
        """Joins by an invitation, as a person would, and creates an API token."""
        page = admin.http.post(f"/projects/{project}/invitations", data={"role": role}).text
        secret = page.partition("/welcome/")[2].partition('"')[0]
        with httpx.Client(base_url=self.url, timeout=60) as browser:
            browser.post(f"/welcome/{secret}", data={"name": name, "password": password})
            csrf = browser.get("/session").json()["csrf"]
            page = browser.post("/account/tokens", data={"csrf": csrf}).text
        return self.client("tamis_" + page.partition('value="tamis_')[2].partition('"')[0])

    def session_cookie(self, client, password="a long password"):
        """A browser's cookie for a client's person. Getting one ends their other sessions."""
        if not hasattr(client, "cookie"):
            form = {"current": password, "password": password}
            value = client.http.post("/account/password", data=form).cookies["tamis_session"]
            client.cookie = {"name": "tamis_session", "value": value, "url": self.url}
        return client.cookie


@contextmanager
def installed(folder, way, **settings):
    """`embedded`, or `team` with Postgres and Redis servers of its own."""
    with ExitStack() as stack:
        servers = {}
        if way == "team":
            servers = {
                "postgres": stack.enter_context(Postgres()),
                "redis": stack.enter_context(Redis()),
            }
            settings["database_url"] = servers["postgres"].new_database()
            settings["redis_url"] = servers["redis"].url
        installation = stack.enter_context(Installation(folder, **settings))
        installation.servers = servers
        yield installation

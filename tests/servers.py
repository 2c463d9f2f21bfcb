"""Private Postgres and Redis servers on loopback, from the programs installed here."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg


class NotInstalled(Exception):
    pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=120, pause=0.05):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(pause)
    return value


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (debian and str(debian[-1])) or shutil.which(name):
        return found
    raise NotInstalled(f"{name} is not installed")


class Server:
    """Runs in a `with` block. `kill` and `start` imitate a crash."""

    process = None

    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="tamis-server-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def prepare(self):
        pass

    def kill(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    def __init__(self, *options):
        super().__init__()
        self._options = options

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(
            [*command, "--save", "", *self._options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_until(self._listens, "Redis")

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Server):
    def __init__(self, *, durable=True):
        super().__init__()
        self._options = [] if durable else ["-c", "fsync=off"]
        # Postgres refuses to run as root.
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}
        self._databases = 0

    def prepare(self):
        if self._as:
            shutil.chown(self.folder, "nobody")
        options = ["-U", "tamis", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [program("initdb"), *options, "data"],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self._as,
        )

    def start(self):
        wait_until(self._launch, "Postgres", pause=0.1)

    def _launch(self):
        # After a crash it refuses to start until the old backends have noticed, and gone.
        if self.process is None or self.process.poll() is not None:
            where = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
            self.process = subprocess.Popen(
                [program("postgres"), *where, *self._options],
                cwd=self.folder,
                stderr=subprocess.DEVNULL,
                **self._as,
            )
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True

    def __exit__(self, *error):
        self.process.send_signal(3)  # An immediate shutdown, which also frees shared memory.
        self.process.wait()
        super().__exit__(*error)

    def url(self, database="postgres"):
        return f"postgresql://tamis@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        self._databases += 1
        self.execute(f"CREATE DATABASE tamis_{self._databases}")
        return self.url(f"tamis_{self._databases}")

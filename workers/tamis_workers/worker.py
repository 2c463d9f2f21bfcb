"""What the embedded runner and the Celery runner share: `run_job`, and a heartbeat."""

import logging
import os
import shutil
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from sqlalchemy.exc import OperationalError

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.errors import Unavailable
from tamis.features import load_models
from tamis.jobs import leases
from tamis.jobs.models import Job, Worker
from tamis.jobs.queues import Queue
from tamis_workers.running import run_claimed

log = logging.getLogger(__name__)

_NICENESS = {Queue.QUICK: 5, Queue.BULK: 10, Queue.DEEP: 15}


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


@contextmanager
def outlasting_the_database() -> Iterator[None]:
    try:
        yield
    except (OperationalError, Unavailable) as error:
        log.warning("Waiting for the database: %s", getattr(error, "orig", error))
        time.sleep(1)


class JobWorker:
    def __init__(self, queues: Sequence[Queue], *, encodes: bool | None = None) -> None:
        """`encodes` keeps a worker to encoding alone, or away from it."""
        self.queues = queues
        self.name = worker_name(os.getpid())
        self.current: Job | None = None
        self._encodes = encodes
        self._has_gpu = False

    def start(self) -> None:
        if hasattr(os, "nice"):
            # Answers come before rounds, and rounds before all the rest.
            os.nice(min(_NICENESS[queue] for queue in self.queues))
        self.start_heartbeat()
        if Queue.QUICK in self.queues:
            import_module("tamis_workers.jobs.round")  # Or the first round would wait a second.
        # Importing torch takes seconds and much memory, so ask it only where a GPU is likely.
        if Queue.DEEP in self.queues and shutil.which("nvidia-smi"):
            from tamis_workers.neural.device import best_device

            self._has_gpu = best_device().type == "cuda"

    def start_heartbeat(self) -> None:
        load_models()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def due_jobs(self) -> list[Job]:
        with reading() as db:
            due = leases.due_jobs(db, self.queues)
        return [job for job in due if self._encodes in (None, job.kind == "encode")]

    def run_job(self, job_id: int) -> None:
        """Does nothing if another worker has the job, so a job may be announced twice."""
        with outlasting_the_database():
            try:
                self.current = leases.claim(job_id, self.name)
                if self.current:
                    run_claimed(self.current)
            finally:
                self.current = None

    def retire(self) -> None:
        with outlasting_the_database(), writing() as db:
            leases.take_back(db, self.name, blame=False)

    def _beat(self) -> None:
        while True:
            with outlasting_the_database(), writing() as db:
                state = Worker(
                    name=self.name,
                    queues=list(self.queues),
                    encodes=self._encodes is not False,
                    has_gpu=self._has_gpu,
                )
                leases.report_alive(db, state)
                if job := self.current:
                    leases.record(db, job)
                leases.take_back(db)
            time.sleep(config().job_lease_seconds / 5)

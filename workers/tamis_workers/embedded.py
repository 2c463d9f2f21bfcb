"""Workers that need no server: child processes that read the jobs table."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from tamis.database.engine import writing
from tamis.jobs import leases
from tamis.jobs.queues import Queue
from tamis_workers.worker import JobWorker, outlasting_the_database, worker_name

log = logging.getLogger(__name__)

_POLL_SECONDS = {Queue.QUICK: 0.03, Queue.BULK: 0.1, Queue.DEEP: 0.5}

Duty = tuple[Queue, bool | None]
"""A queue, and `JobWorker`'s `encodes`."""

IMPORTER: Duty = (Queue.BULK, False)
"""It never encodes, so that no import waits for a model to download."""
_CREW = ((Queue.QUICK, None), IMPORTER, (Queue.BULK, True), (Queue.DEEP, None))


def work(queues: Sequence[Queue], encodes: bool | None = None) -> None:
    worker = JobWorker(queues, encodes=encodes)
    worker.start()
    try:
        while True:
            with outlasting_the_database():
                if due := worker.due_jobs():
                    worker.run_job(due[0].id)
                else:
                    time.sleep(min(_POLL_SECONDS[queue] for queue in queues))
    finally:
        worker.retire()


def _child(queue: Queue, encodes: bool | None) -> None:
    # Ctrl+C reaches the whole process group, and the parent decides how to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    work([queue], encodes)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _spawn(queue: Queue, encodes: bool | None) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_child, args=(queue, encodes))
    process.start()
    return process


def _bury(process: BaseProcess, *, blame: bool) -> None:
    with outlasting_the_database(), writing() as db:
        leases.take_back(db, worker_name(process.pid or 0), blame=blame)


@contextmanager
def supervised_workers(duties: Sequence[Duty] = _CREW) -> Iterator[None]:
    """Keeps a worker running for each duty. Jobs can run twice, so they are simply killed."""
    crew = {duty: _spawn(*duty) for duty in duties}
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.wait(0.5):
            for duty, process in crew.items():
                if not process.is_alive():
                    log.warning("The %s worker ended (%s); restarting.", duty[0], process.exitcode)
                    _bury(process, blame=True)
                    crew[duty] = _spawn(*duty)

    supervisor = threading.Thread(target=supervise, name="supervisor", daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
        for process in crew.values():
            process.kill()
        for process in crew.values():
            process.join()
            _bury(process, blame=False)

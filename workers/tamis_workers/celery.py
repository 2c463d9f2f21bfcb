"""Workers for a team: Celery delivers job ids through Redis, and the database decides the rest."""

import threading
import time
from collections.abc import Sequence

from tamis.jobs.broker import RUN_JOB, announce, celery_app
from tamis.jobs.queues import Queue
from tamis_workers.embedded import IMPORTER, supervised_workers
from tamis_workers.worker import JobWorker, outlasting_the_database

_SWEEP_SECONDS = 0.25
_ANNOUNCE_AGAIN_SECONDS = 2


def work(queues: Sequence[Queue], redis_url: str) -> None:
    with supervised_workers([IMPORTER] if Queue.BULK in queues else []):
        _consume(queues, redis_url)


def _consume(queues: Sequence[Queue], redis_url: str) -> None:
    worker = JobWorker(queues)
    app = celery_app(redis_url)

    @app.task(name=RUN_JOB)
    def run_job(job_id: int) -> None:
        worker.run_job(job_id)

    worker.start()
    threading.Thread(target=_sweep, args=(worker,), name="sweeper", daemon=True).start()
    try:
        # The solo pool never forks, which CUDA would not survive.
        app.Worker(
            pool="solo",
            concurrency=1,
            queues=list(map(str, queues)),
            hostname=worker.name.replace(":", "@"),
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        worker.retire()


def _sweep(worker: JobWorker) -> None:
    """While idle, announces jobs that were delayed, paused, taken back, or lost with Redis."""
    announced: dict[tuple[int, int], float] = {}
    while True:
        time.sleep(_SWEEP_SECONDS)
        if worker.current:
            continue
        recently = time.monotonic() - _ANNOUNCE_AGAIN_SECONDS
        announced = {key: at for key, at in announced.items() if at > recently}
        with outlasting_the_database():
            for job in worker.due_jobs():
                if (job.id, job.claim) not in announced:
                    announced[job.id, job.claim] = time.monotonic()
                    announce(job.id, job.queue)

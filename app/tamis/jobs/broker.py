"""Tells Celery workers about a job. A lost message only delays it: idle workers look too."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from sqlalchemy import event
from sqlalchemy.orm import Session

from tamis.config import config
from tamis.jobs.models import Job

if TYPE_CHECKING:
    from celery import Celery

RUN_JOB = "tamis.run_job"

log = logging.getLogger(__name__)
# A request never waits for Redis.
_courier = ThreadPoolExecutor(1, "broker")


@cache
def celery_app(redis_url: str) -> "Celery":
    from celery import Celery

    app = Celery("tamis", broker=redis_url)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 2, "max_retries": 0},
    )
    return app


def announce(job_id: int, queue: str) -> None:
    if redis_url := config().redis_url:
        try:
            celery_app(redis_url).send_task(RUN_JOB, (job_id,), queue=str(queue))
        except Exception as error:
            log.warning("Redis did not take job %s, which waits in the database: %s", job_id, error)


def announce_after_commit(db: Session, job: Job) -> None:
    if config().redis_url:
        message = job.id, job.queue
        event.listen(db, "after_commit", lambda _: _courier.submit(announce, *message), once=True)

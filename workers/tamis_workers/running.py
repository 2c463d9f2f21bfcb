"""Runs one claimed job, and records how it ended."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tamis.database.engine import reading, writing
from tamis.errors import LostFeatures, TamisError
from tamis.jobs import leases
from tamis.jobs.models import Job, JobState
from tamis.labelling.answers import answers_are_pouring_in
from tamis.learning.threads import sparing_a_core
from tamis.projects.locking import lock
from tamis.projects.models import Project

log = logging.getLogger(__name__)

_REPORT_EVERY_SECONDS = 0.3


class Pause(Exception):
    """Raised by a job that has done a slice of its work, to let other jobs have a turn."""


class Cancelled(Exception):
    pass


class Superseded(Exception):
    """The job was deleted, or given to another worker while this one seemed dead."""


class Run:
    """What a job's `run` function is handed. That function must be safe to run twice."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.payload = job.payload
        self.started = time.monotonic()
        self._reported = self.started

    @property
    def project_id(self) -> int:
        assert self.job.project_id is not None
        return self.job.project_id

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def progress(self, share: float, step: str) -> None:
        """Also where a cancelled job stops. Never call it inside `writing`."""
        if time.monotonic() - self._reported >= _REPORT_EVERY_SECONDS:
            with writing() as db:
                self.report(db, progress=min(1.0, float(share)), step=step)

    def report(self, db: Session, **fields: Any) -> None:
        """Updates the job's row with the rest of the transaction, if the job is still ours."""
        self._reported = time.monotonic()
        cancel = leases.record(db, self.job, **fields)
        if cancel is None:
            raise Superseded
        if cancel:
            raise Cancelled

    @contextmanager
    def changing_project(self, **fields: Any) -> Iterator[tuple[Session, Project]]:
        """A transaction under the project's lock, which commits only if the job is still ours."""
        with writing() as db:
            yield db, lock(db, self.project_id)
            self.report(db, **fields)

    @contextmanager
    def writing_file(self, path: Path) -> Iterator[IO[bytes]]:
        """The file appears whole, and only if the job is still ours."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{self.job.claim}.part")
        try:
            with draft.open("wb") as file:
                yield file
            with writing() as db:
                self.report(db)
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def run_claimed(job: Job) -> None:
    """If the database is lost, the job's lease runs out and it is run again."""
    outcome: dict[str, Any]
    try:
        module = import_module(f"tamis_workers.jobs.{job.kind}")
        with _giving_way():
            result = module.run(Run(job))
        outcome = {"state": JobState.DONE, "result": result, "progress": 1.0, "step": ""}
    except (Pause, LostFeatures):
        with writing() as db:
            leases.pause(db, job)
        return
    except Superseded:
        return
    except Cancelled:
        outcome = {"state": JobState.CANCELLED}
    except OperationalError:
        raise
    except Exception as error:
        with writing() as db:
            if leases.record(db, job) is None:
                return  # A restore or a deletion has pulled its data from under it.
        outcome = {"state": JobState.FAILED, "error": _cause(job, error)}
    with writing() as db:
        leases.finish(db, job, **outcome)


def _giving_way() -> AbstractContextManager[None]:
    """A low priority is not enough: with every core busy, each step of a request waits for one."""
    with reading() as db:
        return sparing_a_core() if answers_are_pouring_in(db) else nullcontext()


def _cause(job: Job, error: Exception) -> str:
    if isinstance(error, TamisError):
        return str(error)
    log.exception("Job %s (%s) failed", job.id, job.kind)
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full. Free some space, then start this again."
    return f"{type(error).__name__}: {error}. The worker’s log has the details."

"""Checks a whole file, then inserts it in short transactions that can be resumed."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from tamis.database.engine import reading, refresh_statistics, writing
from tamis.pools import inserting
from tamis.pools.imports import folder_of
from tamis.pools.models import Import
from tamis.pools.plan import Plan
from tamis.pools.removing import remove_unanswered
from tamis.pools.search import request_indexing
from tamis.pools.staging import BATCHES, UPLOAD, Checked, settings_for, stage
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.rounds.service import request_encoding
from tamis_workers.running import Cancelled, Pause, Run, Superseded

_SLICE_SECONDS = 5
_CHECK_SHARE = 0.4


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Rows form no cycles, and looking for some would take a quarter of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def run(job: Run) -> dict[str, Any]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        upload = db.get_one(Import, job.payload["import_id"])
    folder, plan = folder_of(project, upload), Plan(**job.payload["plan"])
    try:
        if "checked" not in job.payload:
            _check(job, project, upload, plan)
        _insert(job, folder / BATCHES, upload.id, plan)
    except Cancelled:
        _take_back(job, upload.id)
        shutil.rmtree(folder, ignore_errors=True)
        raise
    except (Pause, Superseded, OperationalError):
        raise
    except Exception:
        (folder / BATCHES).unlink(missing_ok=True)
        # What was added stays usable, and starting again adds the rest.
        if job.payload.get("offset"):
            with job.changing_project() as (db, project):
                _after_adding(db, project)
        raise
    (folder / BATCHES).unlink(missing_ok=True)
    (folder / UPLOAD).unlink(missing_ok=True)
    return Checked(**job.payload["checked"]).model_dump(exclude={"columns"})


def _check(job: Run, project: Project, upload: Import, plan: Plan) -> None:
    def progress(share: float, step: str) -> None:
        job.progress(share * _CHECK_SHARE, step)

    folder = folder_of(project, upload)
    checked = stage(project, folder, upload.file_name, plan, progress)
    size = (folder / BATCHES).stat().st_size
    job.payload = job.payload | {"checked": checked.model_dump(), "offset": 0, "size": size}
    job.payload["terms"] = inserting.value_terms(settings_for(project, plan))
    with job.changing_project(payload=job.payload) as (db, project):
        inserting.begin(db, project, plan, checked)


def _insert(job: Run, path: Path, import_id: int, plan: Plan) -> None:
    size = job.payload["size"]
    if job.payload["offset"] > 3 * job.payload.get("analysed", 0):
        refresh_statistics()
        job.payload = job.payload | {"analysed": job.payload["offset"]}
    while (offset := job.payload["offset"]) < size:
        with path.open("rb") as batches:
            batches.seek(offset)
            line = batches.readline()
        batch, offset = orjson.loads(line), offset + len(line)
        job.payload = job.payload | {"offset": offset}
        share = _CHECK_SHARE + (1 - _CHECK_SHARE) * offset / size
        checkpoint = {"payload": job.payload, "progress": share, "step": "Adding items"}
        with job.changing_project(**checkpoint) as (db, project):
            if inserting.value_terms(project.settings) != job.payload["terms"]:
                batch = inserting.checked_again(project.settings.kind, batch)
            inserting.insert_batch(db, project, import_id, batch, as_test=plan.labels_are == "test")
            if offset == size:
                _after_adding(db, project)
        if offset < size and job.seconds > _SLICE_SECONDS:
            raise Pause


def _take_back(job: Run, import_id: int) -> None:
    more = "checked" in job.payload
    while more:
        with writing() as db:
            project = lock(db, job.project_id)
            more = remove_unanswered(db, project, import_id)
            if not more and project.items:
                _after_adding(db, project)


def _after_adding(db: Session, project: Project) -> None:
    request_encoding(db, project)
    request_indexing(db, project.id)

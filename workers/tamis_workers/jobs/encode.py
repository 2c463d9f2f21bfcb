"""Gives items their features, a slice at a time: answered ones first, then at random."""

import shutil
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sqlalchemy import select

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.errors import TamisError
from tamis.jobs.leases import due_jobs
from tamis.jobs.models import Job, JobState, Worker
from tamis.jobs.queues import Queue
from tamis.learning.features.encoder import Encoder
from tamis.learning.features.extract import Features, extract
from tamis.learning.features.pool import joined
from tamis.learning.features.store import LARGEST_SHARD
from tamis.learning.task import Array, Passage, Task
from tamis.pools.models import EVER_LABELLED, Item
from tamis.projects.models import Project
from tamis.rounds.service import after_encoding
from tamis_workers.encoders import encoder_named
from tamis_workers.pool_view import feature_store, fetch_passages, imported
from tamis_workers.running import Pause, Run

_STEP = "You can label meanwhile"
_PIECE_SECONDS = 4
_MOST_PIECES = 15
_FIRST_CHARACTERS = 40_000
_MOST_ITEMS = 16_384
# A round on every slice would take the processor from the encoding.
_GROWTH = 2


def run(job: Run) -> None:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        mine = Item.project_id == project.id
        answered = np.array(db.scalars(select(Item.id).where(mine, EVER_LABELLED)).all(), np.int64)
    encoder, problem = _encoder(job, project)
    revision = encoder.revision if encoder else ""
    store = feature_store(project, revision)

    wanted = _in_order(project, answered, bounded=encoder is not None)
    wanted = wanted[wanted % job.payload["parts"] == job.payload["part"]]
    missing = wanted[~np.isin(wanted, store.ids())]
    payload, done = dict(job.payload), len(wanted) - len(missing)
    pieces: list[Features] = []
    for piece in _pieces(missing, project.settings.task, encoder, payload):
        pieces.append(piece)
        done += len(piece.ids)
        if not _slice_goes_on(job, pieces):
            break
        job.progress(done / len(wanted), _STEP)
    if pieces:
        store.append(joined(pieces))
    left = len(wanted) - done

    has_news = bool(pieces) or revision != project.encoder_revision or not job.job.progress
    if announces := has_news and (not left or done >= payload.get("announced", 0) * _GROWTH):
        payload["announced"] = done
    share = 1 - left / max(1, len(wanted))
    state = {"payload": payload, "progress": share, "step": _STEP}
    with job.changing_project(**state) as (db, current):
        if current.settings.encoder == project.settings.encoder:
            current.encoder_revision, current.encoder_problem = revision, problem
            if announces:
                after_encoding(db, current, finished=not left)
    if left:
        raise Pause
    if current.encoder_revision == revision and store.folder.exists():
        for folder in set(store.folder.parent.iterdir()) - {store.folder}:
            shutil.rmtree(folder, ignore_errors=True)


def _pieces(
    ids: Array, task: Task, encoder: Encoder | None, payload: dict[str, Any]
) -> Iterator[Features]:
    """Each takes a few seconds. The pace, and how many there have been, are kept in `payload`."""
    while len(ids):
        began = time.monotonic()
        passages = _first_passages(ids, payload.get("characters", _FIRST_CHARACTERS))
        piece = extract(ids[: len(passages)], passages, task, encoder)
        characters = sum(len(passage.text) + 1 for passage in passages)
        pace = characters / (time.monotonic() - began + 1e-3)
        payload["characters"] = max(_FIRST_CHARACTERS, int(pace * _PIECE_SECONDS))
        payload["pieces"] = payload.get("pieces", 0) + 1
        ids = ids[len(passages) :]
        yield piece


def _slice_goes_on(job: Run, pieces: list[Features]) -> bool:
    """Slices lengthen as a job goes on, since thousands of small files would slow every round."""
    most = min(_MOST_PIECES, 1 + job.job.payload.get("pieces", 0) // 10)
    sizes = [len(piece.ids) for piece in pieces]
    return (
        len(pieces) < most and sum(sizes) + max(sizes) <= LARGEST_SHARD and not _holds_up(job.job)
    )


def _holds_up(job: Job) -> bool:
    """Whether other work waits for this worker, or for this encoding to start afresh."""
    with reading() as db:
        worker = db.get(Worker, job.worker)
        due = due_jobs(db, worker.queues if worker else list(Queue))
        again = db.scalar(select(Job.id).filter_by(lane=job.lane, state=JobState.QUEUED).limit(1))
    # The other parts of this same encoding lose nothing by waiting.
    return bool(again) or any((o.kind, o.project_id) != (job.kind, job.project_id) for o in due)


def _encoder(job: Run, project: Project) -> tuple[Encoder | None, str | None]:
    """The encoder, or why the project runs on n-grams alone."""
    if job.job.progress and project.encoder_problem:
        return None, project.encoder_problem
    if not job.job.progress:
        with writing() as db:
            job.report(db, step="Loading the language model, which is downloaded once")
    try:
        return encoder_named(project.settings.encoder, project.settings.task), None
    except TamisError as error:
        if project.encoder_revision:
            raise  # The features that it has are better than n-grams alone.
        return None, str(error)


def in_encoding_order(ids: Array) -> Array:
    # Multiplying by an odd constant shuffles ids, and new ids leave the old in their order.
    return ids[np.argsort(ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))]


def _in_order(project: Project, answered: Array, *, bounded: bool) -> Array:
    shuffled = in_encoding_order(imported(project).ids)
    others = shuffled[~np.isin(shuffled, answered)]
    if bounded and project.settings.task.kind == "spans" and len(others):
        length = np.mean([len(passage.text) + 1 for passage in fetch_passages(shuffled[:200])])
        others = others[: max(100, int(config().max_tagged_characters / length))]
    return np.concatenate([answered, others])


def _first_passages(ids: Array, characters: int) -> list[Passage]:
    passages = []
    for start in range(0, min(len(ids), _MOST_ITEMS), 512):
        for passage in fetch_passages(ids[start : start + 512]):
            passages.append(passage)
            characters -= len(passage.text) + 1
            if characters <= 0:
                return passages
    return passages

"""Gives items their features, a slice of seconds at a time: answered ones first, then at random."""

import shutil

import numpy as np
from sqlalchemy import select

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.errors import TamisError
from tamis.learning.features.encoder import Encoder
from tamis.learning.features.extract import extract
from tamis.learning.task import Array, Passage
from tamis.pools.models import EVER_LABELLED, Item
from tamis.projects.models import Project
from tamis.rounds.service import after_encoding
from tamis_workers.encoders import encoder_named
from tamis_workers.pool_view import feature_store, fetch_passages, imported
from tamis_workers.running import Pause, Run

_SLICE_SECONDS = 4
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
    budget = job.payload.get("characters", _FIRST_CHARACTERS)
    began = job.seconds
    passages = _first_passages(missing, budget)
    if passages:
        store.append(extract(missing[: len(passages)], passages, project.settings.task, encoder))
    left = len(missing) - len(passages)
    pace = sum(len(passage.text) + 1 for passage in passages) / (job.seconds - began + 1e-3)

    payload = job.payload | {"characters": max(_FIRST_CHARACTERS, int(pace * _SLICE_SECONDS))}
    done = len(wanted) - left
    has_news = bool(passages) or revision != project.encoder_revision or not job.job.progress
    if announces := has_news and (not left or done >= payload.get("announced", 0) * _GROWTH):
        payload["announced"] = done
    share = 1 - left / max(1, len(wanted))
    state = {"payload": payload, "progress": share, "step": "You can label meanwhile"}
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

"""Takes an erased item out of features, suggestions and its neighbours' context, then retrains."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import select, tuple_, update

from tamis.database.engine import reading, writing
from tamis.errors import LostFeatures
from tamis.jobs.models import Job, JobState
from tamis.learning.features.shard import SUFFIX, Shard, write_shard
from tamis.pools.erasing import fingerprint
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis.rounds.service import request_round
from tamis_workers.running import Pause, Run

_WAIT_SECONDS = 0.2
_ITEMS_AT_ONCE = 5000


def run(job: Run) -> None:
    earlier = tuple_(Job.id, Job.claim).in_(list(map(tuple, job.payload["wait_for"])))
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        waits = db.scalar(select(Job.id).where(Job.state == JobState.RUNNING, earlier))
    if waits:
        time.sleep(_WAIT_SECONDS)
        raise Pause
    item_id = job.payload["item_id"]
    for path in list(project.folder.glob(f"features/*/*{SUFFIX}")):
        _drop_features(path, item_id)
    for path in list(project.folder.glob("rounds/*/suggestions.npz")):
        _drop_suggestion(path, item_id)
    if any(role not in ("", "id", "text") for role in project.columns.values()):
        _drop_from_context(job, project)
    with job.changing_project() as (db, project):
        project.pool_version += 1
        request_round(db, project)


def _drop_features(path: Path, item_id: int) -> None:
    try:
        shard = Shard(path)
        kept = np.flatnonzero(shard.ids != item_id)
        if len(kept) == len(shard.ids):
            return
        if len(kept):
            write_shard(path.parent, shard.open().take(kept))
    except LostFeatures:
        pass  # Its other items will be encoded again.
    path.unlink(missing_ok=True)


def _drop_suggestion(path: Path, item_id: int) -> None:
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        kept = arrays["ids"] != item_id
        rewritten = {n: array[kept] for n, array in arrays.items() if n not in ("values", "starts")}
        if "starts" in arrays:
            lengths = np.diff(arrays["starts"])
            rewritten["starts"] = np.concatenate([[0], np.cumsum(lengths[kept])])
            kept = np.repeat(kept, lengths)
        draft = path.with_name("draft.npz")
        np.savez(draft, allow_pickle=False, values=arrays["values"][kept], **rewritten)
        draft.replace(path)
    except FileNotFoundError:
        pass  # A newer round has replaced this one.


def _drop_from_context(job: Run, project: Project) -> None:
    length, known = job.payload["length"], job.payload["fingerprint"]

    def is_erased(text: str) -> bool:
        return 0 < len(text) == length and fingerprint(project, text) == known

    contexts = select(Item.id, Item.context).where(Item.project_id == project.id).order_by(Item.id)
    after = 0
    while True:
        with reading() as db:
            rows = db.execute(contexts.where(Item.id > after).limit(_ITEMS_AT_ONCE)).all()
        if not rows:
            return
        after = rows[-1][0]
        for id_, context in rows:
            if (cleaned := _without(context, is_erased)) != context:
                with writing() as db:
                    db.execute(update(Item).where(Item.id == id_).values(context=cleaned))


def _without(value: Any, is_erased: Callable[[str], bool]) -> Any:
    match value:
        case str() if is_erased(value):
            return "…"
        case list():
            return [_without(part, is_erased) for part in value]
        case dict():
            return {name: _without(part, is_erased) for name, part in value.items()}
    return value

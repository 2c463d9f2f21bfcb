"""Retrains, rescores the pool and refills the queue."""

import random
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.jobs.service import active_jobs
from tamis.kinds import Value
from tamis.learning.learners.table import LEARNERS
from tamis.learning.loop import Outcome, run_round
from tamis.learning.model import Model
from tamis.learning.strategies.query import Memory
from tamis.projects.models import Member, Project
from tamis.rounds.models import Round
from tamis.rounds.publishing import publish, remove_old_folders
from tamis.rounds.service import request_encoding, request_round, serving_round
from tamis.rounds.suggestions import save_suggestions
from tamis_workers.measuring import after_publishing, measure_round
from tamis_workers.running import Run
from tamis_workers.snapshot import Snapshot, take_snapshot

_MEMORY = "memory.npz"
_QUEUE_PER_PERSON = 10

# The last model that this worker trained, under the terms that let the next round start from it.
_latest: dict[Any, Model | None] = {}


def run(job: Run) -> dict[str, Any] | None:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        learner = LEARNERS[project.settings.learner]
        if project.encoder_revision is None or learner.deep != (job.job.queue == "deep"):
            return None  # Encoding, or the change of learner, asks for a round of its own.
        snapshot = take_snapshot(db, project)
        serving = serving_round(db, project)
        memory = _recall(serving, project)
        size = _queue_size(db, project)
    settings, seed = project.settings, random.getrandbits(32)
    # A model must not carry over what it learnt from items that have since been held out.
    slices = project.audit_end, project.validation_start, project.pool_version
    terms = project.salt, slices, project.encoder_revision, settings.task, settings.learner
    outcome = run_round(
        settings.task,
        snapshot.pool,
        snapshot.evidence,
        snapshot.candidates,
        settings.method,
        size=size,
        seed=seed,
        memory=memory,
        previous=_latest.get(terms),
        validation=snapshot.validation,
        predict_pool=not learner.deep,
        progress=job.progress,
    )
    _latest.clear()
    _latest[terms] = outcome.model
    new = _describe(snapshot, outcome, seed)
    _save(new.folder, snapshot, outcome, memory)
    picks = _picks(snapshot, outcome)
    new.quality = measure_round(new, snapshot, outcome)
    new.seconds = job.seconds
    with job.changing_project() as (db, project):
        published = publish(db, project, new, picks)
        if published:
            after_publishing(db, project, new)
            if _needs_encoding(db, snapshot):
                request_encoding(db, project)
        else:
            request_round(db, project)
        current = serving_round(db, project)
    remove_old_folders(project, keep={r.folder_name for r in (serving, current) if r})
    return {"round": new.number} if published else None


def _queue_size(db: Session, project: Project) -> int:
    settings = project.settings
    if settings.pace == "rounds":
        return settings.batch_size
    people = db.scalar(select(func.count()).where(Member.project_id == project.id)) or 0
    return max(settings.batch_size, 50) + _QUEUE_PER_PERSON * people


def _recall(serving: Round | None, project: Project) -> Memory:
    if serving is None or not (serving.folder / _MEMORY).exists():
        return {}
    then, now = serving.settings, project.settings
    if (then.strategy, then.strategy_options, then.labels, serving.encoder_revision) != (
        now.strategy,
        now.strategy_options,
        now.labels,
        project.encoder_revision,
    ):
        return {}
    with np.load(serving.folder / _MEMORY) as arrays:
        return dict(arrays)


def _describe(snapshot: Snapshot, outcome: Outcome, seed: int) -> Round:
    project = snapshot.project
    return Round(
        project_id=project.id,
        settings=project.settings,
        learner=project.settings.learner,
        seed=seed,
        encoder_revision=project.encoder_revision,
        folder_name=token_hex(8),
        has_model=outcome.model is not None,
        note=" ".join([outcome.selection.note, *getattr(outcome.model, "notes", [])]).strip(),
        label_version=project.label_version,
        labelled=project.labelled,
        reviewed=project.reviewed,
        corrected=project.corrected,
        trained_on=len(snapshot.evidence.answered),
        pool_size=project.items - snapshot.unencoded,
        picked=len(outcome.selection.rows),
    )


def _save(folder: Path, snapshot: Snapshot, outcome: Outcome, memory: Memory) -> None:
    (folder / "model").mkdir(parents=True)
    if outcome.model:
        outcome.model.save(folder / "model")
    if outcome.pool_prediction:
        save_suggestions(folder, snapshot.pool.ids, outcome.pool_prediction)
    if memory:
        np.savez(folder / _MEMORY, allow_pickle=False, **memory)


def _picks(snapshot: Snapshot, outcome: Outcome) -> list[tuple[int, Value]]:
    rows, settings = outcome.selection.rows, snapshot.project.settings
    suggested: list[Value] = [None] * len(rows)
    if outcome.model and len(rows):
        whole = outcome.pool_prediction
        prediction = whole.take(rows) if whole else outcome.model.predict(snapshot.pool, rows)
        suggested = settings.kind.from_array(prediction.values)
    return list(zip(snapshot.pool.ids[rows].tolist(), suggested, strict=True))


def _needs_encoding(db: Session, snapshot: Snapshot) -> bool:
    """Features are missing after damage to a file, or where word vectors are kept for a part."""
    if not snapshot.unencoded:
        return False
    project = snapshot.project
    if any(job.kind in ("encode", "import_file") for job in active_jobs(db, project.id)):
        return False
    if project.settings.task.kind != "spans":
        return True
    unlearnt = (snapshot.pool.rows_of(snapshot.labels.ids) < 0).any()
    return bool(unlearnt) or (len(snapshot.candidates) < 100 and project.label_version > 0)

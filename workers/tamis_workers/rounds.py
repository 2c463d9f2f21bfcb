"""One round of a live project, from its snapshot to its publication."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any, Self

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.learning.features.encoder import NO_ENCODER
from tamis.learning.learners.table import LEARNERS
from tamis.learning.loop import Outcome, run_round
from tamis.learning.model import Model, Prediction
from tamis.learning.reach import reach
from tamis.learning.strategies.query import LanguageModels, Memory
from tamis.learning.task import Progress, Rows
from tamis.projects.models import Member, Project
from tamis.projects.settings import Settings
from tamis.rounds.contests import challenge_if_due
from tamis.rounds.models import Llm, Round
from tamis.rounds.publishing import folder_name, publish, unused_folders
from tamis.rounds.service import repair_features, request_round, serving_round
from tamis.rounds.suggestions import save_suggestions
from tamis_workers.measuring import after_publishing, measure_round
from tamis_workers.running import Run
from tamis_workers.snapshot import Snapshot

_MEMORY, _TERMS = "memory.npz", "terms"
_QUEUE_PER_PERSON = 10

# The last quick model that this worker trained, under the terms that let a round start from it.
_latest: dict[Any, Model | None] = {}


@dataclass(frozen=True)
class Setup:
    snapshot: Snapshot
    settings: Settings
    """The project's, or a challenger's."""
    serving: Round | None
    memory: Memory
    size: int
    llm: Llm | None

    @classmethod
    def of(cls, db: Session, snapshot: Snapshot, settings: Settings) -> Self:
        project = snapshot.project
        serving = serving_round(db, project)
        memory = _recall(serving, settings, project.encoder_revision)
        llm = db.get(Llm, project.id) if settings.slow else None
        return cls(snapshot, settings, serving, memory, _queue_size(db, project), llm)

    @property
    def terms(self) -> tuple[object, ...]:
        """A model must not carry over what it learnt from items that have since been held out."""
        project, settings = self.snapshot.project, self.settings
        slices = project.audit_end, project.validation_start, project.pool_version
        return project.salt, slices, project.encoder_revision, settings.task, settings.learner

    @property
    def terms_digest(self) -> bytes:
        return blake2b(repr(self.terms).encode()).digest()


def play(
    job: Run,
    setup: Setup,
    seed: int,
    *,
    trained: Model | None = None,
    prepare: Callable[[Session, Project], None] | None = None,
) -> int | None:
    """The round's number, if it serves. `prepare` runs in the transaction that publishes it."""
    snapshot, settings = setup.snapshot, setup.settings
    deep = LEARNERS[settings.learner].deep
    most_read = reach(snapshot.pool, deep=deep)
    outcome = run_round(
        settings.task,
        snapshot.pool,
        snapshot.evidence,
        snapshot.candidates,
        settings.method,
        size=setup.size,
        seed=seed,
        memory=setup.memory,
        previous=_previous_deep_model(setup) if deep else _latest.get(setup.terms),
        trained=trained,
        validation=snapshot.validation,
        predict_pool=most_read == len(snapshot.pool),
        language_models=_language_models(setup, job.progress) if settings.slow else None,
        progress=job.progress,
    )
    if not deep:
        _latest.clear()
        _latest[setup.terms] = outcome.model
    rows, prediction = _suggestions(snapshot, outcome, most_read)
    new = _describe(setup, outcome, seed, folder_name(job.job.id), len(rows))
    folder, picks = new.folder, _picks(setup, outcome, rows, prediction)
    try:
        _save(folder, setup, outcome.model)
        if prediction:
            save_suggestions(folder, snapshot.pool.ids[rows], prediction)
        new.quality = measure_round(new, snapshot, outcome)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    new.seconds = job.seconds
    with job.changing_project() as (db, project):
        if prepare:
            prepare(db, project)
        old = serving_round(db, project)
        published = publish(db, project, new, picks)
        if published:
            after_publishing(db, project, new)
            challenge_if_due(db, project)
            if _needs_encoding(snapshot, shrank=old is not None and new.pool_size < old.pool_size):
                repair_features(db, project)
        elif settings.method == project.settings.method:
            request_round(db, project)
        keep = {round_.folder_name for round_ in (old, new if published else None) if round_}
        unused = unused_folders(db, project, keep)
    for path in unused if published else [*unused, folder]:
        shutil.rmtree(path, ignore_errors=True)
    return new.number if published else None


def _queue_size(db: Session, project: Project) -> int:
    settings = project.settings
    if settings.pace == "rounds":
        return settings.batch_size
    people = db.scalar(select(func.count()).where(Member.project_id == project.id)) or 0
    return max(settings.batch_size, 50) + _QUEUE_PER_PERSON * people


def _recall(serving: Round | None, now: Settings, encoder_revision: str | None) -> Memory:
    if serving is None or not (serving.folder / _MEMORY).exists():
        return {}
    then = serving.settings
    if (then.strategy, then.strategy_options, then.labels, serving.encoder_revision) != (
        now.strategy,
        now.strategy_options,
        now.labels,
        encoder_revision,
    ):
        return {}
    with np.load(serving.folder / _MEMORY) as arrays:
        return dict(arrays)


def _previous_deep_model(setup: Setup) -> Model | None:
    """Read from disk, so that it outlasts the worker and takes no memory between rounds."""
    serving, settings = setup.serving, setup.settings
    if settings.learner_options.get("start") != "previous" or not (serving and serving.has_model):
        return None
    terms = serving.folder / _TERMS
    if not terms.exists() or terms.read_bytes() != setup.terms_digest:
        return None
    return LEARNERS[settings.learner].load(serving.folder / "model", settings.task)


def _language_models(setup: Setup, progress: Progress) -> LanguageModels:
    from tamis_workers.neural.language_models import LlmSettings, language_models

    settings, llm = setup.settings, setup.llm
    encoder = settings.learner_options.get("encoder") or settings.encoder
    return language_models(
        settings.task,
        encoder=None if encoder == NO_ENCODER else encoder,
        llm=LlmSettings(llm.model, llm.url or None, llm.key) if llm else None,
        cache_dir=setup.snapshot.project.folder / "language-models",
        progress=progress,
    )


def _suggestions(snapshot: Snapshot, outcome: Outcome, most: int) -> tuple[Rows, Prediction | None]:
    """For ascending rows: all, or the picks and a fixed sample of a pool too large to read."""
    pool = snapshot.pool
    if outcome.model is None or outcome.pool_prediction:
        return np.arange(len(pool)), outcome.pool_prediction
    spread = np.linspace(0, len(pool.sample), most, endpoint=False).astype(np.int64)
    rows = np.union1d(pool.sample[spread], outcome.selection.rows)
    return rows, outcome.model.predict(pool, rows)


def _describe(setup: Setup, outcome: Outcome, seed: int, folder: str, suggested: int) -> Round:
    snapshot, project = setup.snapshot, setup.snapshot.project
    notes = [outcome.selection.note, *getattr(outcome.model, "notes", [])]
    if suggested < len(snapshot.pool):
        notes.append(
            f"{suggested:,} of {len(snapshot.pool):,} items have a suggestion. For all, apply the "
            "model to the pool on the Model page."
        )
    return Round(
        project_id=project.id,
        settings=setup.settings,
        learner=setup.settings.learner,
        seed=seed,
        encoder_revision=project.encoder_revision,
        folder_name=folder,
        has_model=outcome.model is not None,
        note=" ".join(notes).strip(),
        label_version=project.label_version,
        labelled=project.labelled,
        reviewed=project.reviewed,
        corrected=project.corrected,
        trained_on=len(snapshot.evidence.answered),
        pool_size=project.items - snapshot.unencoded,
        picked=len(outcome.selection.rows),
    )


def _save(folder: Path, setup: Setup, model: Model | None) -> None:
    (folder / "model").mkdir(parents=True)
    if model:
        model.save(folder / "model")
    if LEARNERS[setup.settings.learner].deep:
        (folder / _TERMS).write_bytes(setup.terms_digest)
    if setup.memory:
        np.savez(folder / _MEMORY, allow_pickle=False, **setup.memory)


def _picks(
    setup: Setup, outcome: Outcome, predicted: Rows, prediction: Prediction | None
) -> list[tuple[int, Value]]:
    rows = outcome.selection.rows
    suggested: list[Value] = [None] * len(rows)
    if prediction and len(rows):
        values = prediction.values[np.searchsorted(predicted, rows)]
        suggested = setup.settings.kind.from_array(values)
    return list(zip(setup.snapshot.pool.ids[rows].tolist(), suggested, strict=True))


def _needs_encoding(snapshot: Snapshot, *, shrank: bool) -> bool:
    """Features are missing after damage to a file, or where word vectors are kept for a part."""
    if not snapshot.unencoded:
        return False
    project = snapshot.project
    if project.settings.task.kind != "spans" or shrank:
        return True
    unlearnt = (snapshot.pool.rows_of(snapshot.labels.ids) < 0).any()
    return bool(unlearnt) or (len(snapshot.candidates) < 100 and project.label_version > 0)

"""Searches for better settings of the deep learner, or of the challenger."""

import random
from typing import Any

from tamis.database.engine import reading
from tamis.learning.learners.table import LEARNERS
from tamis.projects.models import Project
from tamis.rounds import contests
from tamis_workers.neural.tuning import tune
from tamis_workers.running import Run
from tamis_workers.snapshot import judging_snapshot

_SEARCHED = ("learning_rate", "weight_decay", "batch_size")


def run(job: Run) -> dict[str, Any]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
        snapshot = judging_snapshot(db, project, contests.TUNE)
    settings, learner = project.settings, contests.learner_to_tune(project)
    serves = learner == settings.learner
    chosen = settings.learner_options if serves else settings.challenger_options
    options = LEARNERS[learner].options.checked(learner, chosen)
    results = tune(
        settings.task,
        snapshot.pool,
        snapshot.evidence,
        snapshot.validation,
        options,
        job.payload["trials"],
        job.progress,
        learner=learner,
        seed=random.getrandbits(31),
    )
    untuned = next(r for r in results if all(r.options[n] == options[n] for n in _SEARCHED))
    best = results[0]
    return {
        "learner": learner,
        "options": {} if best is untuned else {name: best.options[name] for name in _SEARCHED},
        "quality": float(best.quality),
        "untuned": float(untuned.quality),
        "trials": len(results),
        "pruned": sum(result.pruned for result in results),
        "judges": snapshot.pool.ids[snapshot.validation.rows].tolist(),
    }

"""One round: retrain, rescore, pick. Live projects and simulations both call this."""

from dataclasses import dataclass

import numpy as np

from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.method import Method
from tamis.learning.model import Model, Prediction, Training
from tamis.learning.strategies.query import LanguageModels, Memory, Query, Selection
from tamis.learning.strategies.select import select
from tamis.learning.strategies.table import STRATEGIES
from tamis.learning.task import Evidence, Labels, Progress, Rows, Task, ignore_progress


@dataclass(frozen=True)
class Outcome:
    model: Model | None
    """None while there is too little to learn from."""
    selection: Selection
    pool_prediction: Prediction | None


def run_round(
    task: Task,
    pool: Pool,
    evidence: Evidence,
    candidates: Rows,
    method: Method,
    *,
    size: int,
    seed: int,
    memory: Memory,
    previous: Model | None = None,
    trained: Model | None = None,
    validation: Labels | None = None,
    predict_pool: bool = False,
    language_models: LanguageModels | None = None,
    progress: Progress = ignore_progress,
) -> Outcome:
    """Trains on the evidence and picks `size` candidates. It updates `memory` in place.

    A model that is already `trained` on this evidence is used as it is.
    """
    learner = LEARNERS[method.learner]
    training_rng, query_rng = np.random.default_rng(seed).spawn(2)
    candidates = candidates[np.argsort(pool.ids[candidates], kind="stable")]
    model = trained
    if evidence and model is None:
        model = learner.fit(
            Training(
                task,
                pool,
                evidence,
                training_rng,
                options=learner.options.checked(learner.name, method.learner_options),
                needs=STRATEGIES[method.strategy].needs,
                unlabelled=candidates,
                validation=validation or Labels(),
                previous=previous,
                progress=progress,
            )
        )
    prediction = model.predict(pool, np.arange(len(pool))) if model and predict_pool else None
    query = Query(
        task,
        pool,
        evidence,
        candidates,
        size,
        query_rng,
        model,
        prediction,
        memory,
        language_models or LanguageModels(),
        progress,
    )
    return Outcome(model, select(method.strategy, query, method.strategy_options), prediction)

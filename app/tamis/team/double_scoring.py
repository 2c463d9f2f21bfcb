"""On double-scored items: how well two people agree, beside how well the model agrees with one."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from tamis.kinds import Value
from tamis.learning.evaluation.agreement import krippendorff_alpha
from tamis.learning.evaluation.scoring import Check, degradation_checks, prmse, score_checks
from tamis.learning.task import Array
from tamis.projects.models import Project
from tamis.quality.service import held_out_predictions

FEWEST_PREDICTED = 20


@dataclass(frozen=True)
class AgainstModel:
    """All on the same items: those with a score from a model that did not train on them."""

    people: dict[str, Check]
    model: dict[str, Check]
    falls_short: bool
    prmse: float | None


@dataclass(frozen=True)
class TraitFigures:
    trait: str
    people: dict[str, Check]
    alpha: float | None
    predicted: int
    against_model: AgainstModel | None
    fewest: int = FEWEST_PREDICTED


def double_scoring(
    db: Session, project: Project, scores: dict[int, list[Value]]
) -> list[TraitFigures]:
    """`scores` holds two or more for each item id, in the order that they were read."""
    settings, kind, scale = project.settings, project.settings.kind, project.settings.task.scale
    unseen = held_out_predictions(db, project)
    lengths = np.array([len(values) for values in scores.values()])
    items = np.repeat(np.arange(len(scores)), lengths)
    firsts = np.cumsum(lengths) - lengths
    ratings = kind.to_array([value for values in scores.values() for value in values])
    predicted = np.array([item_id in unseen for item_id in scores])
    system = np.zeros((len(scores), len(settings.traits)))
    system[predicted] = kind.to_array([unseen[id_] for id_ in scores if id_ in unseen])

    def against_model(given: Array, modelled: Array) -> AgainstModel:
        first, second = given[firsts[predicted]], given[firsts[predicted] + 1]
        rated, model = predicted[items], modelled[predicted]
        gaps = _by_name(degradation_checks(first, second, model, scale))
        return AgainstModel(
            people=_by_name(score_checks(first, second, scale, pooled=True)),
            model=_by_name(score_checks(first, model, scale)),
            falls_short="qwk_gap" in gaps and gaps["qwk_gap"].flagged,
            prmse=prmse(items[rated], given[rated], modelled[items[rated]]),
        )

    count = int(predicted.sum())
    return [
        TraitFigures(
            trait,
            _by_name(score_checks(given[firsts], given[firsts + 1], scale, pooled=True)),
            krippendorff_alpha(items, given, "interval"),
            count,
            against_model(given, modelled) if count >= FEWEST_PREDICTED else None,
        )
        for trait, given, modelled in zip(settings.traits, ratings.T, system.T, strict=True)
    ]


def _by_name(checks: list[Check]) -> dict[str, Check]:
    return {check.name: check for check in checks}

"""A score for every essay: a person's where there is one, and otherwise the model's."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from math import ceil
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.kinds import Value
from tamis.labelling.models import Assignment, Purpose, State
from tamis.learning.task import Array
from tamis.pools.export import item_batches, original_columns
from tamis.pools.models import EVER_LABELLED, Item, Source
from tamis.projects.models import Project
from tamis.rounds.suggestions import Suggestions
from tamis.workspaces import ranking

DOUBTFUL_SHARE = 0.1

_READ = (Item.external_id, Item.text, Item.label, Item.source, Item.given)


class Essay(NamedTuple):
    id: int
    external_id: str
    text: str
    scored_by: Literal["human", "import", "model"] | None
    scores: Sequence[int] = ()
    """One for each trait, or none."""
    condition: str | None = None
    uncertainty: Sequence[float] = ()
    """For the model's scores: how far from each a rater's would typically fall."""
    doubtful: bool = False


class EssayScores:
    def __init__(self, db: Session, project: Project) -> None:
        self.project, self.traits = project, project.settings.traits
        suggestions = Suggestions.serving(db, project)
        self.suggestions = suggestions if suggestions and len(suggestions.ids) else None

    @cached_property
    def _uncertainty(self) -> Array | None:
        """The root mean square distance from the awarded score, (essays, traits)."""
        model = self.suggestions
        if model is None or model.mean is None or model.deviation is None:
            return None
        return np.sqrt(model.deviation**2 + (model.mean - model.values.astype(np.float32)) ** 2)

    @cached_property
    def _doubt(self) -> Array:
        """How unsure the model is of each doubtful essay, and -1 for the others.

        Each one that is checked uses up a place. Otherwise the next most doubtful would move up,
        and the list would have no end.
        """
        assert self.suggestions
        spread = self._uncertainty
        doubt = 1 - self.suggestions.confidence if spread is None else spread.max(axis=1)
        with reading() as db:
            scored, checked = _scored_ids(db, self.project), _count_checked(db, self.project)
        unscored = np.flatnonzero(~np.isin(self.suggestions.ids, scored))
        count = min(len(unscored), ceil((len(unscored) + checked) * DOUBTFUL_SHARE) - checked)
        kept = np.full(len(doubt), -1.0)
        if count > 0:
            worst = unscored[np.argpartition(doubt[unscored], -count)[-count:]]
            kept[worst] = doubt[worst].clip(min=0)
        return kept

    def doubtful_ids(self) -> Iterator[int]:
        if self.suggestions:
            yield from ranking.unlabelled(self.suggestions.ids, self._doubt, 0, Item.text != "")

    def essays(self, ids: Sequence[int]) -> list[Essay]:
        return self._essays(ranking.items_in_order(ids, *_READ))

    def _essays(self, rows: Sequence[Any]) -> list[Essay]:
        places = [-1] * len(rows)
        if self.suggestions:
            places = self.suggestions.places(np.array([row.id for row in rows], np.int64)).tolist()
        return list(map(self._essay, rows, places))

    def _essay(self, row: Any, place: int) -> Essay:
        known = row.id, row.external_id, row.text
        value: Value = row.given if row.label is None else row.label
        if value is not None:
            by: Any = "import" if row.source in (None, Source.IMPORTED) else "human"
            if isinstance(value, str):
                return Essay(*known, by, condition=value)
            several = isinstance(value, dict)
            return Essay(
                *known, by, [value[trait] for trait in self.traits] if several else [value]
            )
        if not row.text.strip():
            return Essay(*known, None, condition="blank")
        if place < 0 or self.suggestions is None:
            return Essay(*known, None)
        return Essay(
            *known,
            "model",
            self.suggestions.values[place].tolist(),
            uncertainty=() if self._uncertainty is None else self._uncertainty[place].tolist(),
            doubtful=bool(self._doubt[place] >= 0),
        )

    def table(self) -> tuple[list[str], Iterator[list[tuple[Any, ...]]]]:
        """Every essay, with the imported file's other columns."""
        prefixes = [f"{trait} " for trait in self.traits] if len(self.traits) > 1 else [""]
        own = [
            "id",
            *(f"{prefix}score" for prefix in prefixes),
            *("condition", "scored_by"),
            *(f"{prefix}uncertainty" for prefix in prefixes),
            "doubtful",
        ]
        names = original_columns(self.project, own)
        others = {
            column: name for column, name in names.items() if not self.project.columns[column]
        }
        return [*own, *others.values()], self._batches(list(others))

    def _batches(self, others: list[str]) -> Iterator[list[tuple[Any, ...]]]:
        nothing = [None] * len(self.traits)
        for rows in item_batches(self.project):
            yield [
                (
                    essay.external_id,
                    *(essay.scores or nothing),
                    *(essay.condition, essay.scored_by),
                    *([round(points, 2) for points in essay.uncertainty] or nothing),
                    "yes" if essay.doubtful else "no",
                    *map((row.extra or {}).get, others),
                )
                for row, essay in zip(rows, self._essays(rows), strict=True)
            ]


def _scored_ids(db: Session, project: Project) -> Array:
    labelled = select(Item.id).where(
        Item.project_id == project.id, EVER_LABELLED, Item.source.is_not(None)
    )
    ids = np.array(db.connection().scalars(labelled).all(), np.int64)
    if not project.given:
        return ids
    return np.append(ids, _given_ids(project.id, project.salt, project.pool_version))


@lru_cache(maxsize=4)
def _given_ids(project_id: int, _salt: str, _pool_version: int) -> Array:
    """Finding them reads the whole pool, and only an import changes them."""
    given = select(Item.id).where(Item.project_id == project_id, Item.given.is_not(None))
    with reading() as db:
        return np.fromiter(db.connection().scalars(given), np.int64)


def _count_checked(db: Session, project: Project) -> int:
    """Unread essays that a reviewer scored on the labelling screen, which sends a revision."""
    decisions = select(func.count()).select_from(Assignment)
    decisions = decisions.filter_by(
        project_id=project.id, state=State.ANSWERED, purpose=Purpose.ADJUDICATION
    )
    return db.scalar(decisions.join(Item).where(Assignment.revision > 0, Item.claims == 1)) or 0


def all_ids(db: Session, project: Project, start: int, count: int) -> list[int]:
    mine = select(Item.id).where(Item.project_id == project.id).order_by(Item.id)
    return list(db.scalars(mine.offset(start).limit(count)))


def needing_attention(db: Session, project: Project) -> list[int]:
    coded = select(Item.id).where(
        Item.project_id == project.id, EVER_LABELLED, Item.label == "needs attention"
    )
    return list(db.scalars(coded.order_by(Item.labelled_at)))

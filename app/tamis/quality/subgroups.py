"""Whether the model scores some groups of writers more harshly than people do."""

from itertools import islice

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.learning.evaluation.scoring import Subgroup, subgroup_differences
from tamis.pools.models import Item
from tamis.projects.models import Project
from tamis.quality.service import held_out_predictions

_MOST_ITEMS = 2000
_NO_GROUP = "(empty)"


def subgroup_columns(project: Project) -> list[str]:
    return [column for column, role in project.columns.items() if not role]


def subgroups_by_trait(db: Session, project: Project) -> dict[str, list[Subgroup]]:
    """Worked out on request, so that choosing another column needs no training."""
    settings = project.settings
    kind, column = settings.kind, settings.subgroup_column
    if settings.task.kind != "score" or column not in subgroup_columns(project):
        return {}
    predicted = dict(islice(held_out_predictions(db, project).items(), _MOST_ITEMS))
    found = db.execute(select(Item.id, Item.label, Item.extra).where(Item.id.in_(predicted)))
    rows = [row for row in found if row.label is not None and kind.trains(row.label)]
    if not rows:
        return {}
    cells = ((row.extra or {}).get(column) for row in rows)
    groups = [("" if cell is None else str(cell).strip()) or _NO_GROUP for cell in cells]
    human = kind.to_array([row.label for row in rows])
    system = kind.to_array([predicted[row.id] for row in rows])
    return {
        trait: subgroup_differences(human[:, number], system[:, number], groups)
        for number, trait in enumerate(settings.traits)
    }

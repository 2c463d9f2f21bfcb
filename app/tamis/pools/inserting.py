"""The second half of an import: adds checked items, one short transaction at a time."""

from collections import Counter
from itertools import compress
from typing import Any

import orjson
from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.database.engine import copy_rows
from tamis.database.schema import to_json
from tamis.kinds import Kind
from tamis.labelling.outside import add_answers
from tamis.labelling.resolution import count_label
from tamis.pools import held_out, slices
from tamis.pools.models import Item, Source
from tamis.pools.plan import Plan
from tamis.pools.staging import Batch, Checked, settings_for
from tamis.projects.models import Project
from tamis.projects.settings import Settings


def begin(db: Session, project: Project, plan: Plan, checked: Checked) -> None:
    """Sizes the audit slice for the whole file first, so that no round ever trains on it."""
    project.settings = settings_for(project, plan)
    project.columns = project.columns | {
        column: _shared_role(project.columns.get(column, role), role)
        for column, role in checked.columns.items()
    }
    if checked.new:
        slices.reserve_audit(db, project, incoming=checked.new - checked.footnoted)


def _shared_role(earlier: str, now: str) -> str:
    """Ids and texts have columns of their own in an export, so a spare column's cells win."""
    if earlier in ("id", "text") and now not in ("id", "text"):
        return now
    return earlier


def value_terms(settings: Settings) -> dict[str, Any]:
    """The settings that decide which values are valid."""
    return settings.model_dump(mode="json", include={"labels", "scale", "traits"})


def checked_again(kind: Kind, batch: Batch) -> Batch:
    """For when the `value_terms` have changed since the file's check."""

    def stored(cell: str | None, text: str) -> str | None:
        return cell and to_json(kind.parse(orjson.loads(cell), text))

    def said(answers: list[Any], text: str) -> list[Any]:
        return [(name, None if v is None else kind.parse(v, text)) for name, v in answers]

    return batch | {
        "given": list(map(stored, batch["given"], batch["text"])),
        "trusted": list(map(stored, batch["trusted"], batch["text"])),
        "answers": list(map(said, batch["answers"], batch["text"])),
    }


def insert_batch(
    db: Session, project: Project, import_id: int, batch: Batch, *, as_test: bool
) -> None:
    columns, count = dict(batch), len(batch["text"])
    answers = columns.pop("answers")
    test_draws = held_out.draws(db, project)
    if as_test:
        new = set(compress(batch["draw"], batch["trusted"]))
        held_out.hold(db, project, new)
        test_draws |= new
    if test_draws:
        columns["draw"] = [slices.held_out(d) if d in test_draws else d for d in batch["draw"]]
    given, trusted, weak = columns["given"], columns["trusted"], columns["weak"]
    if any(trusted):
        project.label_version += 1
        source, version = Source.IMPORTED.value, project.label_version
        columns["label"] = trusted
        columns["source"] = [label and source for label in trusted]
        columns["labelled_at"] = [label and version for label in trusted]
        for (old, label), times in Counter(zip(given, trusted, strict=True)).items():
            count_label(project, old, label, times)
    columns["wanted"] = [0 if label or w else 1 for label, w in zip(trusted, weak, strict=True)]
    columns["project_id"], columns["import_id"] = [project.id] * count, [import_id] * count
    filled = {name: cells for name, cells in columns.items() if cells.count(None) < count}
    copy_rows(db, Item.__tablename__, list(filled), list(zip(*filled.values(), strict=True)))
    project.items += count
    project.footnoted += weak.count(1)
    project.given += count - given.count(None)
    project.pool_version += 1
    if any(answers):
        _attach_answers(db, project, dict(zip(batch["external_id"], answers, strict=True)))


def _attach_answers(db: Session, project: Project, by_item: dict[str, list[Any]]) -> None:
    named = select(Item.id, Item.external_id).where(Item.project_id == project.id)
    ids = db.execute(named.where(Item.external_id.in_(by_item))).all()
    answers = [(id_, name, value) for id_, key in sorted(ids) for name, value in by_item[key]]
    add_answers(db, project, answers)

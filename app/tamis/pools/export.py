"""A project's items with their labels, or with every answer, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import orjson
from sqlalchemy import Select, Text, func, select, type_coerce
from sqlalchemy.orm import Session

from tamis.accounts.models import User
from tamis.database.engine import reading
from tamis.errors import TamisError
from tamis.formats.columns import ANSWER_COLUMNS, LABEL_COLUMNS
from tamis.formats.write import WRITERS, writer_for
from tamis.labelling.models import LATEST_ANSWER, Action, Answer, Assignment, State
from tamis.pools.models import Item
from tamis.projects.models import Member, Project
from tamis.rounds.suggestions import Suggestions

COLUMNS = LABEL_COLUMNS

Rows = Literal["labels", "answers"]
Batches = Iterator[list[tuple[Any, ...]]]

_BATCH_ROWS, _BATCH_CHARACTERS = 1000, 1_000_000
_STORED = select(
    Item.id,
    Item.external_id,
    Item.text,
    Item.label,
    Item.source,
    Item.given,
    Item.context,
    Item.extra,
)
_ITS_MEMBER = (Member.project_id == Assignment.project_id) & (Member.user_id == Assignment.user_id)
# Decoding JSON a column at a time is several times faster than a cell at a time.
_UNDECODED = select(
    *(type_coerce(c, Text) if n else c for n, c in enumerate(_STORED.selected_columns))
)


def formats_for(project: Project) -> list[str]:
    return [name for name, writer in WRITERS.items() if project.settings.task.kind in writer.kinds]


def check_format(project: Project, format: str) -> None:
    writer_for(format)
    if format not in (usable := formats_for(project)):
        raise TamisError(f"{format} holds spans only. Use {', '.join(usable)}.")


def table(project: Project, rows: Rows, format: str) -> tuple[list[str], Batches]:
    check_format(project, format)
    if rows == "labels":
        return label_table(project)
    # CoNLL could not tell a replaced answer from the one that stands.
    return answer_table(project, with_history=format != "conll")


def file_stem(project: Project, rows: Rows) -> str:
    return project.name if rows == "labels" else f"{project.name} answers"


def original_columns(project: Project, own: Iterable[str]) -> dict[str, str]:
    """Each imported column's name in an export, prefixed where it would clash."""
    own = set(own)
    taken = own | project.columns.keys()
    names = {}
    for column, role in project.columns.items():
        if column == role and column in own:
            continue
        name = column
        if column in own:
            while name in taken:
                name = f"original_{name}"
        taken.add(name)
        names[column] = name
    return names


def _decoded(cells: Sequence[str | None], empty: str = "null") -> list[Any]:
    return orjson.loads(f"[{','.join([cell or empty for cell in cells])}]")


def _original_cells(
    project: Project, columns: Iterable[str], stored: Sequence[Sequence[Any]]
) -> Iterator[Sequence[Any]]:
    """Columns with a role are stored once, as that role."""
    records = lru_cache(lambda place: _decoded(stored[place], "{}"))
    for column in columns:
        role = project.columns[column]
        if role in ("id", "text"):
            yield stored[1 if role == "id" else 2]
        elif role:
            yield [context.get(role) for context in records(6)]
        else:
            yield [extra.get(column) for extra in records(7)]


def label_table(project: Project) -> tuple[list[str], Batches]:
    own = (*COLUMNS, "rule") if project.settings.rules else COLUMNS
    originals = original_columns(project, own)
    return [*own, *originals.values()], _label_batches(project, originals)


def _label_batches(project: Project, originals: Iterable[str]) -> Batches:
    with reading() as db:
        suggestions = Suggestions.serving(db, project)
    for rows in _batches(project, _UNDECODED):
        stored = list(zip(*rows, strict=True))
        ids, external_ids, texts, labels, sources, given, _, _ = stored
        suggested = [None] * len(rows)
        if suggestions:
            suggested = suggestions.values_at(suggestions.places(np.array(ids)))
        columns = [
            external_ids,
            texts,
            _decoded([new or old for new, old in zip(labels, given, strict=True)]),
            [
                s if new else old and "given"
                for s, new, old in zip(sources, labels, given, strict=True)
            ],
            _decoded(given),
            suggested,
        ]
        if project.settings.rules:
            columns.append(_rules_cited(project, ids, texts, _decoded(labels)))
        yield list(zip(*columns, *_original_cells(project, originals, stored), strict=True))


def _rules_cited(
    project: Project, ids: Sequence[int], texts: Sequence[str], labels: Sequence[Any]
) -> list[str | None]:
    """By the answers that agree with each item's label."""
    cited = (
        select(Assignment.item_id, Answer.value, Answer.reason)
        .join(Answer, LATEST_ANSWER)
        .join(Member, _ITS_MEMBER)
        .where(Assignment.item_id.between(ids[0], ids[-1]), Assignment.state == State.ANSWERED)
        .where(Answer.reason.is_not(None), ~Member.set_aside)
    )
    place_of = {id_: place for place, id_ in enumerate(ids)}
    reasons: dict[int, set[str]] = {}
    with reading() as db:
        for item_id, value, reason in db.execute(cited):
            place = place_of.get(item_id)
            if (
                place is not None
                and project.settings.kind.parse(value, texts[place]) == labels[place]
            ):
                reasons.setdefault(place, set()).add(reason or "")
    return ["\n".join(sorted(reasons[n])) if n in reasons else None for n in range(len(ids))]


def answers_to(db: Session, item_ids: Sequence[int]) -> Sequence[Any]:
    """Every answer to these items, oldest first, each with who gave it and whether it stands."""
    answers = (
        select(Assignment.item_id, User.name, Assignment.purpose)
        .add_columns(Answer.action, Answer.value, Answer.reason, Answer.note, Answer.created_at)
        .add_columns(LATEST_ANSWER.label("is_latest"), Member.set_aside)
        .join(Answer, Answer.assignment_id == Assignment.id)
        .join(User, User.id == Assignment.user_id)
        .outerjoin(Member, _ITS_MEMBER)
        .where(Assignment.item_id.in_(item_ids))
    )
    return db.execute(answers.order_by(Assignment.item_id, Answer.id)).all()


def answer_table(project: Project, *, with_history: bool = True) -> tuple[list[str], Batches]:
    originals = original_columns(project, ANSWER_COLUMNS)
    return [*ANSWER_COLUMNS, *originals.values()], _answer_batches(project, originals, with_history)


def _answer_batches(project: Project, originals: Iterable[str], with_history: bool) -> Batches:
    kind = project.settings.kind
    replied = select(func.count()).where(Assignment.item_id == Item.id).scalar_subquery()
    for rows in _batches(project, _UNDECODED.where(replied > 0)):
        stored = list(zip(*rows, strict=True))
        cells = (
            stored[1],
            stored[2],
            _decoded(stored[5]),
            *_original_cells(project, originals, stored),
        )
        items = dict(zip(stored[0], zip(*cells, strict=True), strict=True))
        with reading() as db:
            answers = answers_to(db, stored[0])
        batch = []
        for item_id, name, purpose, action, value, reason, note, time, latest, aside in answers:
            external_id, text, *rest = items[item_id]
            status = "set aside" if aside else "current" if latest else "replaced"
            if with_history or status == "current":
                value = kind.parse(value, text) if action == Action.ANSWER else None
                said = value, name, action, status, purpose, reason, note
                batch.append((external_id, text, *said, time.isoformat("T", "seconds"), *rest))
        yield batch


def item_batches(project: Project) -> Iterator[list[Any]]:
    return _batches(project, _STORED)


def _batches(project: Project, items: Select[*tuple[Any, ...]]) -> Iterator[list[Any]]:
    """A short transaction for each batch, so that a long export holds nothing up."""
    after, size = 0, 100
    while True:
        batch = items.where(Item.project_id == project.id, Item.id > after).order_by(Item.id)
        with reading() as db:
            result: Any = db.connection().execute(batch.limit(size))
            rows = result.all() if items is _STORED else result.cursor.fetchall()
            result.close()
            now = db.scalar(select(Project.settings).where(Project.id == project.id))
        if now is None or now.former_labels != project.settings.former_labels:
            raise TamisError("The project’s labels changed during the export. Export it again.")
        if not rows:
            return
        yield rows
        after, sample = rows[-1][0], rows[::20]
        length = 1 + sum(len(row[2]) for row in sample) // len(sample)
        size = max(20, min(_BATCH_ROWS, _BATCH_CHARACTERS // length))

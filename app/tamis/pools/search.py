"""The search index: FTS5 on SQLite, a GIN index on Postgres.

It is filled in order of id after each import, and is its own record of how far it has got. So it
can be emptied or left out of a backup, and built again.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Select, cast, column, delete, func, select, table, text
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from tamis.database.engine import copy_rows
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, enqueue_once
from tamis.pools.models import Item
from tamis.pools.words import search_terms

INDEX = JobKind("index_items", Queue.BULK, "Preparing the search")
TABLE = "item_words"
"""Made by a migration of its own, and described by no model."""

_NEARBY = 5000
_FTS = table(TABLE, column("rowid", BigInteger), column(TABLE))
_GIN = table(
    TABLE, column("project_id", BigInteger), column("item_id", BigInteger), column("words")
)


def is_modelled(name: str | None, kind: str, _parents: object) -> bool:
    """Keeps Alembic from proposing to drop the index's tables."""
    return not (kind == "table" and name and name.startswith(TABLE))


def _on_sqlite(db: Session) -> bool:
    return db.get_bind().dialect.name == "sqlite"


def _project_word(project_id: int) -> str:
    """No text has a word with this sign in it."""
    return f"§{project_id}"


def matching_ids(db: Session, project_id: int, query: str = "") -> Select[Any]:
    """Indexed items that have every word. Words are letters, digits or symbols, never quotes."""
    terms = search_terms(query)
    if _on_sqlite(db):
        terms.append((_project_word(project_id), False))
        match = " AND ".join(f'"{word}"{"*" * begins}' for word, begins in terms)
        return select(_FTS.c.rowid).where(_FTS.c[TABLE].op("MATCH")(match))
    mine = select(_GIN.c.item_id).where(_GIN.c.project_id == project_id)
    match = " & ".join(f"'{word}'{':*' * begins}" for word, begins in terms)
    return mine.where(_GIN.c.words.op("@@")(cast(match, TSQUERY))) if terms else mine


def first_matches(db: Session, project_id: int, query: str, start: int, most: int) -> list[int]:
    """The lowest ids from `start` on."""
    matches = matching_ids(db, project_id, query)
    id_ = matches.selected_columns[0]
    later = matches.where(id_ >= start)
    if _on_sqlite(db):
        return list(db.scalars(later.order_by(id_).limit(most)))
    # Common words soon turn up in the order of ids. For rare ones Postgres might walk the whole
    # pool like that, so it is made to gather every match, for which it takes the index of words.
    end = start + _NEARBY + 20 * most
    found = list(db.scalars(later.where(id_ < end).order_by(id_).limit(most)))
    if len(found) == most:
        return found
    rest = matches.where(id_ >= end).cte().prefix_with("MATERIALIZED").c.item_id
    return found + list(db.scalars(select(rest).order_by(rest).limit(most - len(found))))


def indexed_up_to(db: Session, project_id: int) -> int:
    ids = matching_ids(db, project_id)
    return db.scalar(ids.order_by(ids.selected_columns[0].desc()).limit(1)) or 0


def last_item_id(db: Session, project_id: int) -> int:
    return db.scalar(select(func.max(Item.id)).where(Item.project_id == project_id)) or 0


def is_complete(db: Session, project_id: int) -> bool:
    return indexed_up_to(db, project_id) >= last_item_id(db, project_id)


def request_indexing(db: Session, project_id: int) -> None:
    enqueue_once(db, INDEX, project_id, lane="search")


def is_indexing(db: Session, project_id: int) -> bool:
    """Whether a job is under way that indexes, or will ask for it."""
    return any(job.kind in (INDEX.name, "import_file") for job in active_jobs(db, project_id))


def add(db: Session, project_id: int, entries: Sequence[tuple[int, str]]) -> None:
    """Each entry is an item's id with its `indexed_words`."""
    if _on_sqlite(db):
        mark = _project_word(project_id)
        copy_rows(db, TABLE, ("rowid", "words"), [(id_, f"{mark} {w}") for id_, w in entries])
    else:
        # Read as a tsvector, words between spaces are taken as they are.
        rows = [(project_id, *entry) for entry in entries]
        copy_rows(db, TABLE, ("project_id", "item_id", "words"), rows)


def remove(db: Session, project_id: int, ids: Sequence[int]) -> None:
    if _on_sqlite(db):
        db.execute(delete(_FTS).where(_FTS.c.rowid.in_(ids)))
    else:
        db.execute(delete(_GIN).where(_GIN.c.project_id == project_id, _GIN.c.item_id.in_(ids)))


def wipe(db: Session, project_id: int, item_id: int) -> None:
    """Slower than `remove`, after which FTS5 keeps the words until it next tidies up."""
    if not _on_sqlite(db):
        remove(db, project_id, [item_id])
        return
    option = text(f"INSERT INTO {TABLE} ({TABLE}, rank) VALUES ('secure-delete', :on)")
    db.execute(text("PRAGMA secure_delete = ON"))
    db.execute(option, {"on": 1})
    remove(db, project_id, [item_id])
    db.execute(option, {"on": 0})

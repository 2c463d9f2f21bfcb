from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json, spelt
from tamis.kinds import Value


class Source(StrEnum):
    """Where a label came from."""

    ANSWER = "answer"
    AGREEMENT = "agreement"
    """Several answers, all the same."""
    MAJORITY = "majority"
    MEDIAN = "median"
    """Of scores on which no majority agrees. The project's rule chooses between two adjacent."""
    ADJUDICATION = "adjudication"
    IMPORTED = "imported"


FROM_READS = (Source.ANSWER, Source.AGREEMENT, Source.MAJORITY, Source.MEDIAN)
"""The sources that a later answer can still change."""


class Import(Base):
    __tablename__ = "imports"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), index=True
    )
    file_name: Mapped[str]
    stored_name: Mapped[str]
    job_id: Mapped[int | None]
    created_at: Mapped[CreatedAt]


class Item(Base):
    __tablename__ = "items"
    __table_args__ = (
        UniqueConstraint("project_id", "external_id"),
        Index(None, "project_id", "id"),
        NEVER_REUSE_IDS,
    )

    # Short columns come first: SQLite reaches those after a long text only by reading past it.
    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    import_id: Mapped[int]
    external_id: Mapped[str]
    draw: Mapped[int]
    """Its place in a random order, shared by copies of its text. See `slices.py`."""
    wanted: Mapped[int]
    """How many people should read it."""
    claims: Mapped[int] = mapped_column(server_default="0")
    """Live leases and answers."""
    weak: Mapped[int | None]
    """1 if the sentence has a footnote, 0 if not. A signal for training, never a label."""
    given: Mapped[Value] = mapped_column(Json, nullable=True)
    trusted: Mapped[Value] = mapped_column(Json, nullable=True)
    """An imported label that stands until someone answers."""
    label: Mapped[Value] = mapped_column(Json, nullable=True)
    source: Mapped[str | None]
    labelled_at: Mapped[int | None]
    """The project's `label_version` when the label last changed."""
    text: Mapped[str]
    context: Mapped[dict[str, Any] | None] = mapped_column(Json)
    extra: Mapped[dict[str, Any] | None] = mapped_column(Json)
    """The file's other columns, which annotators never see."""


ZERO = spelt(0)

FRESH = (Item.claims == ZERO) & (Item.wanted > ZERO)
TAKEN = Item.claims > ZERO
EVER_LABELLED = Item.labelled_at.is_not(None)


def _partial_index(name: str, where: ColumnElement[bool], *columns: Any) -> Index:
    return Index(name, Item.project_id, *columns, sqlite_where=where, postgresql_where=where)


_partial_index("ix_items_fresh", FRESH, Item.draw)
_partial_index("ix_items_taken", TAKEN, Item.draw)
_partial_index("ix_items_labelled", EVER_LABELLED, Item.labelled_at)

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json
from tamis.kinds import Value


class Purpose(StrEnum):
    TRAIN = "train"
    AUDIT = "audit"
    VALIDATION = "validation"
    SECOND_READ = "second read"
    GOLD_CHECK = "gold check"
    PRACTICE = "practice"
    ADJUDICATION = "adjudication"


READS = (Purpose.TRAIN, Purpose.AUDIT, Purpose.VALIDATION, Purpose.SECOND_READ)
"""The purposes that count toward an item's overlap."""


class State(StrEnum):
    OPEN = "open"
    EXPIRED = "expired"
    ANSWERED = "answered"
    SKIPPED = "skipped"
    FLAGGED = "flagged"
    SET_ASIDE = "set aside"
    """Answered, by someone whose answers count for nothing at present."""


class Action(StrEnum):
    ANSWER = "answer"
    SKIP = "skip"
    FLAG = "flag"
    UNDO = "undo"


class Assignment(Base):
    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("item_id", "user_id", "purpose"),
        Index(None, "project_id", "state"),
        Index(None, "project_id", "user_id", "answer_id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    purpose: Mapped[str]
    state: Mapped[str]
    suggestion: Mapped[Value] = mapped_column(Json, nullable=True)
    """What the person was shown, if anything."""
    leased_at: Mapped[datetime]
    expires_at: Mapped[datetime]
    revision: Mapped[int] = mapped_column(default=0)
    answer_id: Mapped[int | None]
    """The latest row of `answers`."""

    @property
    def claims_item(self) -> bool:
        if self.purpose == Purpose.ADJUDICATION:
            return self.state == State.ANSWERED
        return self.purpose in READS and self.state in (State.OPEN, State.ANSWERED)


class Answer(Base):
    """Append-only: a change or an undo is a new row."""

    __tablename__ = "answers"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    assignment_id: Mapped[int] = mapped_column(
        ForeignKey("assignments.id", ondelete="CASCADE"), index=True
    )
    action: Mapped[str]
    value: Mapped[Value] = mapped_column(Json, nullable=True)
    reason: Mapped[str | None]
    """The rule that was cited, with its number and its words at the time."""
    note: Mapped[str | None]
    created_at: Mapped[CreatedAt]


LATEST_ANSWER = Answer.id == Assignment.answer_id
"""Joins an assignment to what its person says now."""


class PartRead(Base):
    """An item that some have taken and more should read, in the order that it became so."""

    __tablename__ = "part_reads"
    __table_args__ = (Index(None, "project_id", "id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"), unique=True)


class Concern(StrEnum):
    FLAG = "flag"
    DISAGREEMENT = "disagreement"
    AWAITS_READ = "awaits a read"
    """The answers conflict, and one that is still to come may settle it."""


class Referral(Base):
    """An item that its answers leave for a reviewer."""

    __tablename__ = "referrals"
    __table_args__ = (Index(None, "project_id", "concern", "answer_id"),)

    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    concern: Mapped[str]
    answer_id: Mapped[int]
    """The newest of the answers and flags that raised it."""


class Gold(Base):
    """An item whose label is known to be right, and is used to teach or check people."""

    __tablename__ = "gold"
    __table_args__ = (Index(None, "project_id", "practice", "item_id"),)

    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    project_id: Mapped[int] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    practice: Mapped[bool]
    """Shown first, with feedback. Otherwise it is a hidden check."""
    feedback: Mapped[str]

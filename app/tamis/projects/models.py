from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from secrets import token_hex

from sqlalchemy import Dialect, ForeignKey, Text, TypeDecorator
from sqlalchemy.orm import Mapped, mapped_column

from tamis.config import config
from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json
from tamis.projects.settings import Settings

DRAW_RANGE = 2**62
"""Every item's draw is below this. See `pools/slices.py`."""

# Each request loads its project, and settings are immutable.
_parse_settings = lru_cache(maxsize=256)(Settings.model_validate_json)


class SettingsColumn(TypeDecorator[Settings]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Settings | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Settings | None:
        return None if value is None else _parse_settings(value)


class Project(Base):
    """Holds running counts, so that no request has to count a pool. Change it under `lock`."""

    __tablename__ = "projects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str]
    settings: Mapped[Settings] = mapped_column(SettingsColumn)
    archived: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]

    columns: Mapped[dict[str, str]] = mapped_column(Json, default=dict)
    """The imported files' columns in order, each with its role or an empty string."""
    items: Mapped[int] = mapped_column(default=0)
    footnoted: Mapped[int] = mapped_column(default=0)
    """Sentences that have a footnote, and so are never handed out."""
    given: Mapped[int] = mapped_column(default=0)
    pool_version: Mapped[int] = mapped_column(default=0)
    """Rises when items come or go, or their imported labels change. Workers cache by it."""

    answers: Mapped[int] = mapped_column(default=0)
    labelled: Mapped[int] = mapped_column(default=0)
    reviewed: Mapped[int] = mapped_column(default=0)
    """Labelled items that have a given label."""
    corrected: Mapped[int] = mapped_column(default=0)
    label_version: Mapped[int] = mapped_column(default=0)
    """Rises with every change of a label."""

    salt: Mapped[str] = mapped_column(default=lambda: token_hex(8))
    audit_end: Mapped[int] = mapped_column(default=0)
    validation_start: Mapped[int] = mapped_column(default=DRAW_RANGE)
    has_test_set: Mapped[bool] = mapped_column(default=False)
    audit_effort: Mapped[float] = mapped_column(default=1.0)
    """Scales the audit share down once the interval is narrow."""

    encoder_revision: Mapped[str | None]
    """Names the feature store in use. Empty for n-grams alone; null before any encoding."""
    encoder_problem: Mapped[str | None]
    round_id: Mapped[int | None]
    """The round whose queue and model are serving."""

    @property
    def folder(self) -> Path:
        return config().project_dir(self.id)


class Role(StrEnum):
    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class Member(Base):
    __tablename__ = "members"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True, index=True)
    role: Mapped[str | None]
    """Null once removed: the row stays, since the person's answers do."""
    set_aside: Mapped[bool] = mapped_column(default=False)
    answers: Mapped[int] = mapped_column(default=0)
    corrections: Mapped[int] = mapped_column(default=0)
    corrections_counted_at: Mapped[int] = mapped_column(default=0)
    """The number of answers at which `corrections` was last counted."""
    part_reads_passed: Mapped[int] = mapped_column(server_default="0")
    """They have had every item in `part_reads` up to this id."""

    @property
    def reviews(self) -> bool:
        return self.role in (Role.REVIEWER, Role.ADMIN)

    @property
    def administers(self) -> bool:
        return self.role == Role.ADMIN

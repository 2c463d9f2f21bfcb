from pathlib import Path
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from tamis.config import config
from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json
from tamis.kinds import Value
from tamis.projects.models import SettingsColumn
from tamis.projects.settings import Settings


class Round(Base):
    """One retrain, rescore and refill. Only the latest and a thinning trail of them are kept."""

    __tablename__ = "rounds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), index=True
    )
    number: Mapped[int]
    settings: Mapped[Settings] = mapped_column(SettingsColumn, deferred=True)
    """As they were, so that its model is read with the labels that it was trained on."""
    learner: Mapped[str]
    seed: Mapped[int]
    encoder_revision: Mapped[str]
    folder_name: Mapped[str]
    has_model: Mapped[bool]
    note: Mapped[str]
    seconds: Mapped[float]
    created_at: Mapped[CreatedAt]

    label_version: Mapped[int]
    """Which answers it saw."""
    labelled: Mapped[int]
    reviewed: Mapped[int]
    corrected: Mapped[int]
    trained_on: Mapped[int]
    pool_size: Mapped[int]
    picked: Mapped[int]
    milestone: Mapped[bool]
    """Stays in the trail after newer rounds replace it."""
    quality: Mapped[dict[str, Any] | None] = mapped_column(Json)

    @property
    def folder(self) -> Path:
        """Holds `model/`, the suggestions and the strategy's memory."""
        return config().project_dir(self.project_id) / "rounds" / self.folder_name


class QueueEntry(Base):
    __tablename__ = "queue"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    rank: Mapped[int] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id", ondelete="CASCADE"), index=True)
    suggestion: Mapped[Value] = mapped_column(Json, nullable=True)


class Contest(Base):
    """Where a project's challenger and tuning stand."""

    __tablename__ = "contests"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    waiting: Mapped[dict[str, Any]] = mapped_column(Json)
    """The jobs that wait for validation labels, each with its payload."""
    labelled: Mapped[int]
    """The project's labels when a challenge was last asked for."""
    tuned_on: Mapped[list[int]] = mapped_column(Json)
    """Items whose labels chose the challenger's settings, and so cannot judge it."""
    displaced: Mapped[dict[str, Any] | None] = mapped_column(Json)
    """The method that a challenger took over from."""


class Llm(Base):
    """Apart from the settings, which pages, the API, rounds and downloads all show."""

    __tablename__ = "llms"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    model: Mapped[str]
    url: Mapped[str]
    """Empty for a model that runs on the worker."""
    key: Mapped[str]

from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from tamis.database.schema import Base, Json


class QualityRecord(Base):
    """What is known of a project's quality. It outlives rounds. Change it under `lock`."""

    __tablename__ = "quality"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    steering: Mapped[list[list[str | None]]] = mapped_column(Json)
    """The start and end of each period in which a strategy other than random filled the queue."""
    report: Mapped[dict[str, Any]] = mapped_column(Json)
    curve: Mapped[list[dict[str, Any]]] = mapped_column(Json)
    stop_set: Mapped[dict[str, Any] | None] = mapped_column(Json, deferred=True)
    """The predictions at the curve's last point, to see how much the next ones differ."""
    held_out: Mapped[dict[str, Any] | None] = mapped_column(Json, deferred=True)
    """Labelled items' ids, each with the value from a model that did not train on it."""

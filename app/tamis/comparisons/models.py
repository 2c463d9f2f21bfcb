from pathlib import Path
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from tamis.config import config
from tamis.database.schema import NEVER_REUSE_IDS, Base, CreatedAt, Id, Json


class Comparison(Base):
    """A simulation of several strategies on an uploaded file. It belongs to no project."""

    __tablename__ = "comparisons"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    file_name: Mapped[str]
    stored_name: Mapped[str]
    plan: Mapped[dict[str, Any]] = mapped_column(Json)
    job_ids: Mapped[list[int]] = mapped_column(Json, default=list)
    """Those since it was last started or resumed."""
    runs: Mapped[int] = mapped_column(default=0)
    """All that the plan holds; 0 until the file has been read."""
    verdicts: Mapped[list[list[str]] | None] = mapped_column(Json)
    """The report's subjects and sentences. Null until there is a report."""
    notes: Mapped[list[str]] = mapped_column(Json, default=list)
    created_at: Mapped[CreatedAt]

    @property
    def folder(self) -> Path:
        """Holds the upload, and all that the simulation writes, where backups find it."""
        return config().data_dir / "projects" / "comparisons" / self.stored_name

    @property
    def upload(self) -> Path:
        return self.folder / "upload"

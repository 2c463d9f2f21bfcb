"""One writer at a time for each project's counts, leases and queue."""

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from tamis.errors import NotFound
from tamis.projects.models import Project

_LOCK = (
    select(Project)
    .where(Project.id == bindparam("id"))
    .with_for_update(key_share=True)
    .execution_options(populate_existing=True)
)


def lock(db: Session, project_id: int) -> Project:
    """The project as it is now, held until the transaction ends. Keep that short."""
    if project := db.scalar(_LOCK, {"id": project_id}):
        return project
    raise NotFound("This project has been deleted.")

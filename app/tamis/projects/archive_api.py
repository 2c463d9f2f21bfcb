from typing import Annotated

from fastapi import Body

from tamis.projects import archive
from tamis.web.access import Access, ProjectVisit
from tamis.web.routing import api_router

router = api_router("Projects")


@router.put("/projects/{project_id}/archived", Access.ADMIN, status_code=204)
def set_archived(visit: ProjectVisit, archived: Annotated[bool, Body(embed=True)]) -> None:
    """An archived project can be read and exported, and takes no answers or imports."""
    archive.set_archived(visit.db, visit.project.id, archived)


@router.delete("/projects/{project_id}", Access.ADMIN, status_code=204)
def delete_project(visit: ProjectVisit, name: str) -> None:
    """Deletes it with all its files. `name` must repeat the project's name."""
    archive.delete_project(visit.db, visit.project.id, name)

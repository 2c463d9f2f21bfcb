"""Asks for articles from a live wiki."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from tamis.accounts.models import User
from tamis.errors import Forbidden
from tamis.formats.limits import DEFAULT_ARTICLES
from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, enqueue
from tamis.pools.imports import refuse_archived
from tamis.projects.models import Project

if TYPE_CHECKING:
    from tamis.formats.wiki.live import Articles, Progress

FETCH = JobKind("fetch_wiki", Queue.BULK, "Downloading articles")


class WikiRequest(BaseModel):
    address: str = ""
    contact: str = ""
    titles: str = ""
    category: str = ""
    limit: int = Field(DEFAULT_ARTICLES, ge=1, le=5000)

    def articles(self, progress: "Progress | None" = None) -> "Articles":
        """Checks the request. Nothing is called until the articles are read."""
        # Imported here, so that a server that never calls a wiki loads no HTTP client.
        from tamis.formats.wiki.live import fetch_articles

        return fetch_articles(
            self.address,
            titles=self.titles,
            category=self.category,
            contact=self.contact,
            limit=self.limit,
            progress=progress,
        )


def start(db: Session, project: Project, user: User, request: WikiRequest) -> Job:
    # Anyone can be the admin of a project, and the server may see more of a network than they do.
    if not user.is_admin:
        raise Forbidden("Only an admin of this installation can do that. Import a dump instead.")
    request.articles()
    refuse_archived(db, project.id)
    return enqueue(db, FETCH, project.id, {"request": request.model_dump()}, lane="wiki")

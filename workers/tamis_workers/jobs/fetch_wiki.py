"""Downloads articles from a live wiki as a dump, and starts an ordinary import of it."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.formats.wiki.dump import save_dump
from tamis.pools import imports
from tamis.pools.plan import Plan
from tamis.projects.models import Project
from tamis.workspaces.live_imports import WikiRequest
from tamis_workers.running import Cancelled, Run, Superseded


def run(job: Run) -> dict[str, Any]:
    if "result" in job.payload:
        return job.payload["result"]
    request = WikiRequest(**job.payload["request"])

    def progress(done: int, total: int) -> None:
        job.progress(done / max(total, 1), f"{done:,} of {total:,}" if total else "Asking the wiki")

    articles = request.articles(progress)
    folder = config().project_dir(job.project_id)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        dump = Path(scratch, "dump")
        count = save_dump(articles, dump)
        result = {"articles": count, "missing": articles.missing, "limited": articles.limited}
        name = request.category.strip() or request.titles.strip().splitlines()[0]
        return _start_import(job, dump, f"{name[:150]} ({count}).xml", result)


def _start_import(job: Run, dump: Path, name: str, result: dict[str, Any]) -> dict[str, Any]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
    with writing() as db, dump.open("rb") as content:
        upload = imports.receive(db, project, name, content)
        imports.start(db, project, upload, Plan())
        result |= {"import_id": upload.id}
        try:
            job.report(db, payload=job.payload | {"result": result})
        except (Cancelled, Superseded):
            shutil.rmtree(imports.folder_of(project, upload))
            raise
    return result

"""Writes an export to a file, and reports what its format could not hold."""

from typing import Any

from tamis.database.engine import reading, writing
from tamis.formats.write import WRITERS, save_table
from tamis.pools import export, export_files
from tamis.projects.models import Project
from tamis_workers.running import Run


def run(job: Run) -> dict[str, Any]:
    with reading() as db:
        project = db.get_one(Project, job.project_id)
    rows, format = job.payload["rows"], job.payload["format"]
    columns, batches = export.table(project, rows, format)
    expected = max(1, project.items if rows == "labels" else project.answers)

    def watched() -> export.Batches:
        done = 0
        for batch in batches:
            job.progress((done := done + len(batch)) / expected, "")
            yield batch

    path = export_files.path_of(project, job.job)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A worker that lost this job may still be writing.
    draft = path.with_suffix(f".{job.job.claim}.part")
    try:
        with draft.open("wb") as file:
            notes = save_table(file, format, columns, watched())
            size = file.tell()
        with writing() as db:
            job.report(db)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    name = export.file_stem(project, rows) + WRITERS[format].extension
    return {"name": name, "bytes": size, "notes": notes}

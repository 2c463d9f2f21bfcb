"""Writes an export to a file, and reports what its format could not hold."""

from typing import Any

from tamis.database.engine import reading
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

    with job.writing_file(export_files.path_of(project, job.job)) as file:
        notes = save_table(file, format, columns, watched())
        size = file.tell()
    name = export.file_stem(project, rows) + WRITERS[format].extension
    return {
        "name": name,
        "bytes": size,
        "notes": notes,
        "version": export_files.version_of(project),
    }

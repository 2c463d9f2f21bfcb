"""Writes the serving model's suggestions for the whole pool, or for an uploaded file."""

from pathlib import PurePath
from typing import Any

from tamis.database.engine import reading, writing
from tamis.formats.write import WRITERS, save_table
from tamis.projects.models import Project
from tamis.rounds.applying import RESULT, UPLOAD, folder_of
from tamis_workers.predictor import serving_predictor
from tamis_workers.running import Run
from tamis_workers.suggesting import suggest_for_file, suggest_for_pool


def run(job: Run) -> dict[str, Any]:
    with writing() as db:
        job.report(db, step="Loading the model")
    with reading() as db:
        project = db.get_one(Project, job.project_id)
    folder, name = folder_of(project, job.payload["folder"]), job.payload["file"]
    predictor, format = serving_predictor(project.id), job.payload["format"]
    if name:
        table = suggest_for_file(predictor, folder / UPLOAD, name, progress=job.progress)
    else:
        table = suggest_for_pool(predictor, project, job.progress)
    with job.writing_file(folder / RESULT) as file:
        notes = save_table(file, format, table.columns, table.batches)
        size = file.tell()
    stem = PurePath(name).stem if name else "pool"
    return {
        "name": f"{stem}-suggestions{WRITERS[format].extension}",
        "bytes": size,
        "notes": [*table.notes, *predictor.notes, *notes],
    }

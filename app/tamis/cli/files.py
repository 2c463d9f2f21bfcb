"""Commands that import and export files, whether or not a server is running."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tamis.cli.serve import migrate
from tamis.errors import NotFound, TamisError
from tamis.formats.write import WRITERS, save_table
from tamis.names import name_key

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from tamis.jobs.models import Job
    from tamis.projects.models import Project

ProjectName = Annotated[str, typer.Argument(help="The project's number, or its name.")]


def _project(db: "Session", name: str) -> "Project":
    from sqlalchemy import select

    from tamis.projects.models import Member, Project

    projects = db.scalars(select(Project).where(Project.id.in_(select(Member.project_id)))).all()
    found = [project for project in projects if str(project.id) == name]
    found = found or [project for project in projects if name_key(project.name) == name_key(name)]
    if len(found) == 1:
        return found[0]
    known = ", ".join(f"{project.id} “{project.name}”" for project in found or projects)
    problem = "Several projects are" if found else "No project is"
    raise NotFound(f"{problem} called “{name}”. Give one of these numbers: {known or 'none yet'}.")


def import_file(
    project: ProjectName,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    labels_are: Annotated[
        Literal["check", "trust", "test"] | None,
        typer.Option(help="What the file's labels are for. By default the preset decides."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=NAME", help="Name a column, such as text=Remarks."),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Instead of the detected one.")] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Import the rest.")
    ] = False,
    bad_rows: Annotated[Path | None, typer.Option(help="Save faulty rows as this CSV.")] = None,
) -> None:
    """Check a file, and add its items to a project."""
    from tamis.database.engine import reading, writing
    from tamis.jobs.models import JobState
    from tamis.pools import bad_rows as faulty
    from tamis.pools import imports
    from tamis.pools.plan import Plan, named_columns

    plan = Plan(
        named=named_columns(column or []),
        labels_are=labels_are,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    migrate()
    with reading() as db:
        found = _project(db, project)
    with file.open("rb") as content, writing() as db:
        upload = imports.receive(db, found, file.name, content)
        job = imports.start(db, found, upload, plan)
    job = _see_through(job)
    folder = imports.folder_of(found, upload)
    if bad_rows and faulty.exist(folder):
        save_to(bad_rows, "csv", *faulty.table(folder))
    if job.state != JobState.DONE:
        raise TamisError(job.error or "The import was cancelled.")
    print("Added {new:,}, already here {already_here:,}, skipped {bad:,}.".format(**job.result))
    for note in job.result["notes"]:
        print(note, file=sys.stderr)


def _see_through(job: "Job") -> "Job":
    """Runs the import here, after any before it, unless a server's worker gets there first."""
    from tamis.database.engine import reading, writing
    from tamis.jobs import service
    from tamis.jobs.models import Job
    from tamis_workers.worker import JobWorker

    worker = JobWorker([], encodes=False)
    worker.start_heartbeat()
    try:
        while job.active:
            with reading() as db:
                active = service.active_jobs(db, job.project_id or 0)
            for turn in [other for other in active if other.lane == job.lane][:1]:
                worker.run_job(turn.id)
            with reading() as db:
                job = db.get_one(Job, job.id)
            time.sleep(0.05 * job.active)
    except KeyboardInterrupt:
        with writing() as db:
            service.cancel(db, db.get_one(Job, job.id))
        worker.retire()
        worker.run_job(job.id)
        raise
    finally:
        worker.retire()
    return job


def export(
    project: ProjectName,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Or - for standard output.")],
    answers: Annotated[
        bool, typer.Option("--answers", help="A row for each answer, not each item.")
    ] = False,
    format: Annotated[
        str | None, typer.Option(help=f"{', '.join(WRITERS)}; else by extension.")
    ] = None,
) -> None:
    """Write a project's labels, or every answer, to a file."""
    from tamis.database.engine import reading
    from tamis.pools.export import table

    migrate()
    with reading() as db:
        found = _project(db, project)
    format = format or file.suffix.removeprefix(".").lower() or "jsonl"
    save_to(file, format, *table(found, "answers" if answers else "labels", format))


def save_to(path: Path, format: str, columns: list[str], batches: Any) -> None:
    """A file gets its name only once it is whole."""
    if str(path) == "-":
        notes = save_table(sys.stdout.buffer, format, columns, batches)
    else:
        # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
        in_place = path.is_symlink() or (path.exists() and not path.is_file())
        draft = path if in_place else path.with_name(f".{path.name}.part")
        try:
            with draft.open("wb") as file:
                notes = save_table(file, format, columns, batches)
            if not in_place:
                draft.replace(path)
        except OSError as error:
            raise TamisError(f"Cannot write {path}: {error.strerror}.") from None
        finally:
            if not in_place:
                draft.unlink(missing_ok=True)
    for note in notes:
        print(note, file=sys.stderr)

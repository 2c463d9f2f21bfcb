"""Commands that copy a whole installation."""

from pathlib import Path
from typing import Annotated

import typer

from tamis.cli.serve import migrate


def backup(file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Write the database and all projects' files to one file. Tamis may be running."""
    from tamis.database.backup import write_backup

    write_backup(file)
    print(f"Backed up to {file}")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace existing data, after backing it up.")
    ] = False,
) -> None:
    """Load a backup from either database. Tamis may be running."""
    from tamis.projects.restoring import restore as restore_backup

    migrate()
    kept = restore_backup(file, replace=replace)
    print(f"Restored {file}" + (f". What was here before is in {kept}" if kept else ""))

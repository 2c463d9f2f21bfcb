"""Runs a downloaded model on a file, with no database or server."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def predict(
    model: Annotated[Path, typer.Argument(exists=True, help="A model’s zip, or its folder.")],
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The texts.")],
    out: Annotated[
        Path, typer.Option(dir_okay=False, help="A .csv, .xlsx, .jsonl or .parquet; - prints.")
    ] = Path("-"),
    text_column: Annotated[str | None, typer.Option(help="If it is not recognised.")] = None,
    encoder: Annotated[
        str | None, typer.Option(help="Where a quick model’s encoder is, if it has moved.")
    ] = None,
) -> None:
    """Add a downloaded model's suggestion and confidence to each row of a file."""
    from tamis.cli.files import save_to
    from tamis_workers.predictor import open_package
    from tamis_workers.suggesting import suggest_for_file

    with open_package(model, encoder) as predictor:
        columns, batches, notes = suggest_for_file(predictor, file, file.name, text_column)
        save_to(out, out.suffix.removeprefix(".").lower() or "jsonl", columns, batches)
        for note in [*notes, *predictor.notes]:
            print(note, file=sys.stderr)

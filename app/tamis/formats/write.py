"""Streams rows out as a file of any supported format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import IO, Any

from tamis.formats.table import FormatError

Batches = Iterable[Sequence[Sequence[Any]]]
"""Rows in column order. A cell is None, a string, a number, or a JSON list or object."""


@dataclass(frozen=True)
class Writer:
    function: str
    """Below `tamis.formats`, and imported on first use."""
    media_type: str
    extension: str
    """With its dot."""
    kinds: tuple[str, ...] = ("class", "score", "spans")
    most_rows_in_place: int = 200_000
    """The web process leaves a longer table to a process of its own."""


WRITERS = {
    "csv": Writer("writers.csv:write", "text/csv; charset=utf-8", ".csv"),
    "xlsx": Writer(
        "writers.xlsx:write",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        ".xlsx",
    ),
    "jsonl": Writer("writers.jsonl:write", "application/x-ndjson", ".jsonl"),
    "parquet": Writer(
        "writers.parquet:write",
        "application/vnd.apache.parquet",
        ".parquet",
        most_rows_in_place=10_000,  # Arrow keeps the memory that it has used.
    ),
    "conll": Writer("writers.conll:write", "text/plain; charset=utf-8", ".conll", ("spans",)),
}


def writer_for(format: str) -> Writer:
    if format not in WRITERS:
        raise FormatError(f"“{format}” is not an export format. Use {', '.join(WRITERS)}.")
    return WRITERS[format]


def save_table(file: IO[bytes], format: str, columns: Sequence[str], batches: Batches) -> list[str]:
    """Returns what the format could not hold."""
    notes: list[str] = []
    file.writelines(write_table(format, columns, batches, notes))
    return notes


def write_table(
    format: str, columns: Sequence[str], batches: Batches, notes: list[str]
) -> Iterator[bytes]:
    """Once the last chunk is out, `notes` says what the format could not hold."""
    if len(set(columns)) < len(columns):
        raise ValueError(f"Column names repeat: {columns}")
    write = resolve_name(f"tamis.formats.{writer_for(format).function}")
    return write(columns, filter(None, batches), notes)

"""Opens a file of any supported format as a table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from zipfile import is_zipfile

from tamis.formats.columns import is_answer_export
from tamis.formats.limits import check_size
from tamis.formats.table import FormatError, ReadOptions, Table
from tamis.formats.tools.every_answer import by_item


@dataclass(frozen=True)
class Reader:
    function: str
    """Below `tamis.formats`, and imported on first use."""
    extensions: tuple[str, ...]
    signature: bytes | None = None
    """How every such file starts. It counts for more than the name."""


READERS = {
    "csv": Reader("readers.delimited:read", (".csv", ".tsv", ".tab")),
    "json": Reader("readers.json:read", (".json", ".jsonl", ".ndjson")),
    "text": Reader("readers.plain:read", (".txt", ".text", ".md")),
    "conll": Reader("readers.conll:read", (".conll", ".conll03", ".iob", ".iob2", ".bio")),
    "zip": Reader("readers.archive:read", (".zip", ".xlsx", ".xlsm", ".docx"), b"PK\x03\x04"),
    "parquet": Reader("readers.parquet:read", (".parquet", ".pq"), b"PAR1"),
    "wiki-dump": Reader("wiki.readers:read_dump", (".xml",)),
    "compressed": Reader("readers.compressed:read", (".gz", ".bz2"), b"\x1f\x8b"),
    "wikitext": Reader("wiki.readers:read_wikitext", (".wiki", ".wikitext", ".mediawiki")),
}

_UNNAMED = Reader("readers.plain:read_unnamed", ())
_DEFAULTS = ReadOptions()


@contextmanager
def open_table(path: Path, name: str, options: ReadOptions = _DEFAULTS) -> Iterator[Table]:
    """`name` is the file's name as the user gave it; `path` needs no extension."""
    size = path.stat().st_size
    if not size:
        raise FormatError("The file is empty. Save it again, and check that it holds your texts.")
    check_size(size, options)
    read = resolve_name(f"tamis.formats.{_reader_for(path, name).function}")
    with read(path, name, options) as table:
        yield by_item(table) if is_answer_export(table.columns) else table


def has_encoding(path: Path, name: str) -> bool:
    """Whether a choice of encoding could change how the file is read."""
    reader = _reader_for(path, name)
    if reader is READERS["zip"]:
        return name.strip().lower().endswith(".zip") and is_zipfile(path)
    return reader is not READERS["parquet"]


def is_delimited(path: Path, name: str) -> bool:
    return _reader_for(path, name) is READERS["csv"]


def _reader_for(path: Path, name: str) -> Reader:
    with path.open("rb") as file:
        start = file.read(8)
    for reader in READERS.values():
        if reader.signature and start.startswith(reader.signature):
            return reader
    for reader in READERS.values():
        if name.strip().lower().endswith(reader.extensions):
            return reader
    return _UNNAMED

"""Reading and writing whole files, for the tests."""

import io
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from tamis.formats.read import open_table
from tamis.formats.table import BadRow, ReadOptions, Row
from tamis.formats.write import write_table

EXPORTED = ["id", "text", "label", "source", "given", "suggestion"]


def read(content, name, **options):
    """The table, with its rows in a list."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, name, ReadOptions(**options)) as table:
            return replace(table, rows=list(table.rows))


def cells(content, name, **options):
    rows = read(content, name, **options).rows
    assert [row for row in rows if isinstance(row, BadRow)] == []
    return [row.cells for row in rows]


def outline(table):
    """The lines of the good rows, and of the bad ones."""
    return tuple([r.line for r in table.rows if isinstance(r, kind)] for kind in (Row, BadRow))


def write(format, columns, rows, batch=3):
    notes = []
    batches = (rows[start : start + batch] for start in range(0, len(rows), batch))
    return b"".join(write_table(format, columns, batches, notes)), notes


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()

"""Excel workbooks. calamine holds a whole sheet in memory, so its size is checked first."""

import copy
import re
from array import array
from collections.abc import Iterator
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from tamis.formats.header import SAMPLE_ROWS, Header, filled, find_header
from tamis.formats.limits import FileTooLarge, check_columns, check_record, check_size
from tamis.formats.table import BadRow, FormatError, ReadOptions, Row, Table
from tamis.formats.text import bad_row

WORKBOOK = "xl/workbook.xml"

_MAX_CELLS = 30_000_000
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]+)(\d{1,18})["'][^>/]*>""")
_NUMBERED_ROW = re.compile(rb"""row r=["'](\d{1,18})["'][^>/]*>""")
_SHARED_CELL = re.compile(rb' t="s"[^>]*>\s*<(?:\w+:)?v>(\d{1,18})<')


def table_of(path: Path, archive: ZipFile, options: ReadOptions) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    _check_memory(archive, options)
    best: tuple[Any, list[list[str]], Header] | None = None
    names = []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for about in book.sheets_metadata:
                if (
                    about.typ != SheetTypeEnum.WorkSheet
                    or about.visible != SheetVisibleEnum.Visible
                ):
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if grid := [cells for _, cells in islice(_cells(sheet), SAMPLE_ROWS)]:
                    names.append(about.name)
                    header = find_header(grid)
                    if not best or _rank(header, sheet) > _rank(best[2], best[0]):
                        best = sheet, grid, header
    except CalamineError as error:
        raise FormatError(f"The workbook cannot be read ({error}). Save it again.") from None
    if not best:
        raise FormatError("The workbook has no rows. Check that it holds your texts.")
    sheet, grid, header = best
    check_columns(len(header.columns))
    table = Table("xlsx", [name for name in header.columns if name], iter(()), unit="row")
    table.notes = header.notes(grid)
    if others := [f"“{name}”" for name in names if name != sheet.name]:
        table.notes.append(f"Read the sheet “{sheet.name}”, and left out {', '.join(others)}.")
    done = 0

    def rows() -> Iterator[Row | BadRow]:
        nonlocal done
        columns = header.columns + [""] * (len(grid[0]) - len(header.columns))
        unnamed = [index for index, name in enumerate(columns) if not name]
        for done, cells in islice(_cells(sheet), header.first_row, None):
            named = dict(zip(columns, cells, strict=False))
            if unnamed and filled([cells[index] for index in unnamed]):
                problem = "It has a value in a column with no name. Name the column."
                yield bad_row(done, problem, "\t".join(cells))
            else:
                named.pop("", None)
                yield Row(done, named)

    table.rows, table.share_read = rows(), lambda: done / (sheet.end[0] + 1)
    return table


def _rank(header: Header, sheet: Any) -> tuple[int, int]:
    return header.evidence, sheet.height


def _cells(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its number."""
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.end else (), 1):
        cells = [cell if type(cell) is str else _as_shown(cell) for cell in row]
        if (joined := "".join(cells)).strip():
            yield number, [c.replace("\0", "\ufffd") for c in cells] if "\0" in joined else cells


def _as_shown(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(getattr(cell, "value", cell))


def _check_memory(archive: ZipFile, options: ReadOptions) -> None:
    """A sheet is held as a full rectangle, with a copy of a shared string in each of its cells."""
    size, lengths = 0, array("q")
    parts = sorted(archive.infolist(), key=lambda m: "sharedstrings" not in m.filename.lower())
    for member in parts:
        shared = "sharedstrings" in member.filename.lower()
        width = height = 0
        for block in _blocks(archive, member, b"si>" if shared else b"row>"):
            size += len(block)
            if shared:
                lengths.extend(map(len, re.split(rb"</(?:\w+:)?si>", block)[:-1]))
            elif cells := _FILLED_CELL.findall(block):
                columns, rows = zip(*cells, strict=True)
                width = max(width, *map(_column_number, set(columns)))
                height = max(height, *map(int, set(rows)))
            elif numbers := _NUMBERED_ROW.findall(block):  # Cells may leave out their place.
                width = max(width, *(row.count(b"<c") for row in block.split(b"row ")[1:]))
                height = max(height, *map(int, numbers))
            used = map(int, _SHARED_CELL.findall(block)) if lengths and not shared else ()
            size += sum(lengths[index] for index in used if index < len(lengths))
            check_size(size, options, unpacked=True)
        if width * height > _MAX_CELLS:
            raise FileTooLarge(
                f"A sheet spans {height:,} rows and {width:,} columns, which is too many cells. "
                "Delete stray cells far from the table, or save it as CSV."
            )


def _blocks(archive: ZipFile, member: ZipInfo, boundary: bytes) -> Iterator[bytes]:
    """All that a member unpacks to: calamine does not stop at the size that the zip states."""
    unbounded = copy.copy(member)
    unbounded.file_size = 1 << 60
    rest = b""
    with archive.open(unbounded) as file:
        while block := file.read(1 << 20):
            whole, found, rest = (rest + block).rpartition(boundary)
            check_record(len(rest), "A part of the workbook")
            yield whole + found
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:8][::-1]))

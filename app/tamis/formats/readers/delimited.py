"""CSV and TSV. A broken quote costs one row: reading starts again on the line after it."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from tamis.formats import formulas
from tamis.formats.header import filled
from tamis.formats.limits import MAX_RECORD, check_columns
from tamis.formats.readers.dialect import NO_DELIMITER, Dialect, find_dialect
from tamis.formats.table import BadRow, FormatError, ReadOptions, Row, Table
from tamis.formats.text import UNDECODABLE, Text, bad_row, open_text

_UNCLOSED = 'A quote (") opens a cell and is not closed properly. Close it, and double any inside.'
_DIGITS = re.compile(r"\d+")


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_text(path, options) as text:
        yield table_of(text, find_dialect(text.head, options.delimiter))


def table_of(text: Text, dialect: Dialect) -> Table:
    header = dialect.header
    check_columns(len(header.columns))
    if UNDECODABLE in "".join(chain(*dialect.grid[: header.first_row])):
        raise FormatError(
            f"The file does not start with {text.encoding} text. "
            "Pick its encoding, or save it again as CSV in UTF-8."
        )
    parser = _Parser(text, dialect)
    return Table(
        "tsv" if dialect.delimiter == "\t" else "csv",
        [name for name in parser.columns if name],
        parser.rows(),
        text.share_read,
        encoding=text.encoding,
        notes=parser.notes,
    )


class _Window:
    """The file's lines from the current record on, so that they can be read again."""

    def __init__(self, text: Text) -> None:
        self.done = 0
        """Lines before the current record."""
        self._blocks = text.line_blocks()
        self._lines: list[str] = []
        self._dropped = 0

    def rest(self) -> Iterator[str]:
        held = range(self.done - self._dropped, len(self._lines))
        return chain(map(self._lines.__getitem__, held), chain.from_iterable(self._more()))

    def _more(self) -> Iterator[list[str]]:
        while True:
            finished = min(self.done - self._dropped, len(self._lines))
            del self._lines[:finished]
            self._dropped += finished
            if sum(map(len, self._lines)) > MAX_RECORD // 8:
                raise csv.Error
            if (block := next(self._blocks, None)) is None:
                return
            skipped = self.done - self._dropped
            self._lines += block
            yield block[skipped:]

    def until(self, end: int) -> list[str]:
        return self._lines[self.done - self._dropped : end - self._dropped]


class _Parser:
    def __init__(self, text: Text, dialect: Dialect) -> None:
        self.text, self.dialect = text, dialect
        self.exported = formulas.is_escaped(text.head, dialect.header.columns)
        names = dialect.header.columns
        self.columns = list(map(formulas.unescape, names)) if self.exported else names
        self.notes = dialect.header.notes(dialect.grid)
        sample = dialect.grid[dialect.header.first_row :]
        self._end_cells = {end: {row[end] for row in sample} - {""} for end in (0, -1)}
        self._joined_lines = False

    def rows(self) -> Iterator[Row | BadRow]:
        text, columns, width = self.text, self.columns, len(self.columns)
        window, reread, gaps, exported = _Window(text), 0, "" in columns, self.exported
        window.done = self.dialect.lines_above
        while True:
            start, reader = window.done, self.dialect.reader(window.rest())
            with suppress(csv.Error):
                for cells in reader:
                    line, end = window.done + 1, start + reader.line_num
                    if end > line and not exported and self._swallows(line, window.until(end)):
                        break
                    if exported and "'" in "".join(cells):
                        cells = list(map(formulas.unescape, cells))
                    if len(cells) == width and cells[0].strip() and not (gaps or text.damaged):
                        yield Row(line, dict(zip(columns, cells)))  # noqa: B905 (a third faster)
                    elif filled(cells):
                        yield self._checked(line, cells, "".join(window.until(end)))
                    window.done = end
                else:
                    return
            lines = window.until(start + reader.line_num)
            row, used = self._repaired(window.done + 1, lines)
            yield row
            window.done += used
            reread += len(lines) - used
            if reread > 1_000_000 + 10 * window.done:
                raise FormatError(f"Line {row.line:,}, and many before it: {_UNCLOSED}")

    def _checked(self, line: int, cells: list[str], raw: str) -> Row | BadRow:
        width = len(self.columns)
        if UNDECODABLE in raw:
            return self.text.undecodable(line, raw)
        if len(cells) < width or filled(cells[width:]):
            remedy = (
                "Add the missing cells, or put quotes around a text that has line breaks."
                if len(cells) < width
                else f"Put quotes around a text that holds “{self.dialect.delimiter}”."
            ).replace("“\t”", "a tab")
            return bad_row(line, f"It has {len(cells)} cell(s), not {width}. {remedy}", raw)
        named = dict(zip(self.columns, cells, strict=False))
        if any(cell.strip() for name, cell in zip(self.columns, cells, strict=False) if not name):
            return bad_row(line, "It has a value in a column with no name. Name the column.", raw)
        named.pop("", None)
        return Row(line, named)

    def _swallows(self, line: int, lines: list[str]) -> bool:
        """Whether the lines of one valid record are really rows, between two stray quotes."""
        delimiter = self.dialect.delimiter
        if delimiter == NO_DELIMITER:
            if not self._joined_lines:
                self._joined_lines = True
                self.notes.append(
                    f"Lines {line:,} to {line + len(lines) - 1:,} are between quotes, so they "
                    "were read as one text, as were any others like them."
                )
            return False
        if any(each.count(delimiter) < len(self.columns) - 1 for each in lines if each.strip()):
            return False
        rows = [each.rstrip("\r\n").split(delimiter) for each in lines if each.strip()]
        ids = {_DIGITS.sub("0", row[0]) for row in rows}
        if len(ids) == 1 and "0" in ids.pop():
            return True
        if any(all(row[end] in seen for row in rows) for end, seen in self._end_cells.items()):
            return True
        # People do not type tabs within prose, nor commas with no space after them.
        even = all(len(row) == len(self.columns) == filled(row) for row in rows)
        tight = not any(cell.startswith(" ") for row in rows for cell in row)
        return even and (delimiter == "\t" or (tight and min(len(rows), len(self.columns)) > 2))

    def _repaired(self, line: int, lines: list[str]) -> tuple[Row | BadRow, int]:
        """What to make of lines that are not valid CSV, and how many of them that takes."""
        if lines[-1].rstrip("\r\n").endswith(" "):
            with suppress(csv.Error):
                [cells] = self.dialect.reader([*lines[:-1], lines[-1].rstrip()])
                if len(lines) == 1 or not self._swallows(line, lines):
                    return self._checked(line, cells, "".join(lines)), len(lines)
        # Programs that never quote leave a text such as `"Yes" she said` as it is.
        raw = lines[0].rstrip("\r\n")
        cells = raw.split(self.dialect.delimiter)
        balanced = all(cell.count('"') % 2 == 0 for cell in cells)
        wrapped = any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
        plain = balanced or self.dialect.delimiter == "\t"
        if len(cells) == len(self.columns) and plain and not wrapped:
            return self._checked(line, cells, raw), 1
        return bad_row(line, _UNCLOSED, raw), 1

"""Works out from its first lines how a CSV file separates cells, and where its header is."""

import csv
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tamis.formats.header import SAMPLE_ROWS, Evidence, Header, filled, find_header
from tamis.formats.limits import MAX_RECORD
from tamis.formats.table import FormatError
from tamis.formats.text import split_lines

NO_DELIMITER = "\0"
"""For a single column. Decoded text never holds a NUL."""

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(MAX_RECORD)


@dataclass
class Dialect:
    delimiter: str
    padded: bool
    """Whether a space follows each delimiter."""
    grid: list[list[str]]
    header: Header
    lines_above: int
    """Lines before the first item."""

    def reader(self, lines: Any) -> Any:
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=True
        )


def find_dialect(head: str, delimiter: str | None) -> Dialect:
    lines = split_lines(head[: MAX_RECORD // 32])
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        lines[0], delimiter = "\n", delimiter or hint[1]
    delimiter = {"\\t": "\t", "tab": "\t"}.get(delimiter or "", delimiter)
    if delimiter and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise FormatError(f"“{delimiter}” cannot separate cells. Give one character, such as ;")
    tried = [d for each in delimiter or _DELIMITERS if (d := _try(lines, each))]
    if not tried:
        raise FormatError("The file has no rows. Check that it holds your texts.")
    best = max(tried, key=lambda d: (d.header.evidence, _is_even(d), filled(d.header.columns)))
    if best.header.evidence in (Evidence.NONE, Evidence.LONE_TEXT_NAME):
        # Cells that the header row itself separates are columns, however ragged the rest is.
        split = [d for d in tried if len(d.grid[d.header.title_rows]) > 1 and d.header.present]
        split = [d for d in split if d.header.evidence >= best.header.evidence]
        if split and (delimiter or len(split[0].header.columns) > 1 or _is_even(split[0])):
            return split[0]
        return _try(lines, NO_DELIMITER) or best
    return best


def _is_even(dialect: Dialect) -> bool:
    widths = {len(row) for row in dialect.grid[dialect.header.title_rows :]}
    return len(widths) == 1 and widths != {1}


def _try(lines: list[str], delimiter: str, padded: bool = False) -> Dialect | None:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded)
    rows = list(islice(((row, reader.line_num) for row in reader if filled(row)), SAMPLE_ROWS))
    if not rows:
        return None
    grid = [row for row, _ in rows]
    header = find_header(grid)
    names = grid[header.title_rows]
    spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    if spaced and not padded and header.evidence is not Evidence.NONE:
        return _try(lines, delimiter, padded=True)
    above = rows[header.first_row - 1][1] if header.first_row else 0
    return Dialect(delimiter, padded, grid, header, above)

"""Finds the row of column names in a grid of cells, below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from tamis.formats.columns import roles_by_name

Grid = Sequence[Sequence[str]]
"""The first rows of a file, without the empty ones."""

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Evidence(IntEnum):
    NONE = 0
    EVEN_ROWS = 1
    LONE_TEXT_NAME = 2
    KNOWN_NAMES = 3


class Header(NamedTuple):
    evidence: Evidence
    columns: list[str]
    """An empty name marks a column with nothing in it."""
    title_rows: int
    present: bool = True

    @property
    def first_row(self) -> int:
        return self.title_rows + self.present

    def notes(self, grid: Grid) -> list[str]:
        notes = []
        if self.title_rows:
            title = " ".join(" ".join(grid[0]).split())[:60]
            notes.append(f"Left out {self.title_rows} row(s) above the table, from “{title}”.")
        if not self.present:
            notes.append("The file seems to have no column names, so its first row is an item.")
        elif len(self.columns) == 1 and self.evidence is Evidence.NONE:
            notes.append(f"The first row, “{self.columns[0]}”, was read as the column’s name.")
        return notes


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(grid: Grid) -> Header:
    top = grid[:_MAX_TITLE_ROWS]
    roles = [roles_by_name([cell for cell in row if len(cell) < 40]) for row in top]
    lone = [i for i, row in enumerate(top) if filled(row) == 1 and "text" in roles[i]]
    for index, row in enumerate(top):
        if filled(row) < 2 or not roles[index]:
            continue
        # One known name could as well be a word in the data, unless only titles are above it.
        titled = all(filled(above) == 1 or _is_remark(above) for above in top[:index])
        even = not index or _evenness(grid[index + 1 :], len(row)) > 0.8
        if len(roles[index]) > 1 or (titled and even and not (lone and lone[0] < index)):
            return _header(Evidence.KNOWN_NAMES, grid, index)
    if lone and _is_title(grid, lone[0]):
        return _header(Evidence.LONE_TEXT_NAME, grid, lone[0])
    width = Counter(map(len, grid)).most_common(1)[0][0]
    for index, row in enumerate(top):
        if filled(row) > 1 and len(row) >= width > 1 and not _is_remark(row):
            if _evenness(grid[index:], width) > 0.8 and not _is_prose(grid[index:]):
                return _header(Evidence.EVEN_ROWS, grid, index, not _is_data(grid[index:]))
            break
    return _header(Evidence.NONE, grid, 0, _is_name(" ".join(grid[0])))


def _is_title(grid: Grid, count: int) -> bool:
    """Whether the first `count` rows can be a title, and not the start of a list of texts."""
    return count < 3 or all(map(_is_remark, grid[1:count]))


def _is_remark(row: Sequence[str]) -> bool:
    return row[0].startswith("#") and len(row[0].strip()) > 1


def _is_name(cell: str) -> bool:
    return len(cell.split()) <= 2 and len(cell) <= 30 and not re.search(r"[.,!?。！？]", cell)


def _is_prose(grid: Grid) -> bool:
    """Whether these are sentences that were cut at their commas."""
    later = [cell for row in grid for cell in row[1:]]
    return all(cell.startswith(" ") for cell in later) and not all(map(_is_name, grid[0]))


def _is_data(grid: Grid) -> bool:
    first, *rest = grid
    return any(
        _NUMBER.fullmatch(cell) or any(row[index : index + 1] == [cell] for row in rest)
        for index, cell in enumerate(first)
        if cell.strip()
    )


def _evenness(rows: Grid, width: int) -> float:
    return sum(len(row) == width for row in rows) / len(rows) if rows else 1.0


def _header(evidence: Evidence, grid: Grid, index: int, present: bool = True) -> Header:
    names = [" ".join(cell.split()) if present else "" for cell in grid[index]]
    for position, name in enumerate(names):
        if not name and any(filled(row[position : position + 1]) for row in grid[index:]):
            names[position] = f"column {position + 1}"
    if not present and filled(names) == 1:
        names = [name and "text" for name in names]
    while not names[-1]:
        names.pop()
    return Header(evidence, distinct(names), index, present)


def distinct(names: Sequence[str]) -> list[str]:
    """Numbers repeated names, so that no column hides another."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        unique = name
        seen[name] += 1
        while name and seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        result.append(unique)
    return result

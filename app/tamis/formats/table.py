"""A file, whatever its format, as columns and a stream of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tamis.errors import TamisError


class FormatError(TamisError):
    """The file as a whole cannot be read."""


class NotText(FormatError):
    """No choice of encoding would help."""


class OutsideAnswer(NamedTuple):
    """What one person said in another labelling tool."""

    annotator: str
    value: Any
    """Shaped like a label cell; None for a skip."""


class Row(NamedTuple):
    line: int
    """Where the row starts in the file, from 1, counted in `Table.unit`."""
    cells: dict[str, Any]
    """Strings as typed, or JSON values. A column may be absent."""
    answers: Sequence[OutsideAnswer] = ()


class BadRow(NamedTuple):
    line: int
    problem: str
    raw: str = ""


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    """Overrides the detected one."""
    delimiter: str | None = None
    language: str = "en"
    max_bytes: int = 2 * 1024**3
    """After decompression too."""


@dataclass
class Table:
    format: str
    columns: list[str]
    """Formats with no header add to these as rows are read."""
    rows: Iterator[Row | BadRow]
    share_read: Callable[[], float] = lambda: 0.0
    unit: str = "line"
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    """What the reader left out or repaired, for the admin to see."""

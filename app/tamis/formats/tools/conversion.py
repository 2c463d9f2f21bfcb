"""What the readers of other tools' exports share."""

import marshal
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from tamis.formats.table import BadRow, OutsideAnswer, Row

Record = dict[str, Any]
Records = Iterator[Row | BadRow]

MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)
"""What comes of reading a record whose fields have other types than the tool writes."""


class RecordError(Exception):
    """One record cannot be used. The message says why."""


class Tool(ABC):
    name: str
    merges = False
    """Whether several records may answer one item."""

    def __init__(self, sample: list[Record], notes: list[str]) -> None:
        self.notes = notes

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool: ...

    @abstractmethod
    def item(self, record: Record) -> tuple[Record, list[OutsideAnswer]]:
        """Cells and answers. An answer's annotator is empty where the record names nobody."""

    def key(self, cells: Record) -> Hashable:
        return hash((str(cells.get("id")), str(cells.get("text"))))

    def note(self, message: str) -> None:
        if message not in self.notes and len(self.notes) < 20:
            self.notes.append(message)


def convert(tool: Tool, records: Records) -> Records:
    rows = (_converted(tool, row) if isinstance(row, Row) else row for row in records)
    for row in _merged(tool, rows) if tool.merges else rows:
        if isinstance(row, Row):
            row.cells["label"] = _agreed(tool, row.answers)
            row = Row(row.line, row.cells, [answer for answer in row.answers if answer.annotator])
        yield row


def _converted(tool: Tool, row: Row) -> Row | BadRow:
    try:
        return Row(row.line, *tool.item(row.cells))
    except RecordError as error:
        problem = str(error)
    except KeyError as error:
        problem = f"It lacks “{error.args[0]}”, which a {tool.name} record has."
    except MISSHAPEN:
        problem = f"It is not shaped like a {tool.name} record. Export it again."
    return BadRow(row.line, problem, str(row.cells))


def _agreed(tool: Tool, answers: Sequence[OutsideAnswer]) -> Any:
    values = [answer.value for answer in answers if answer.value is not None]
    if any(value != values[0] for value in values):
        tool.note("Items whose answers differ come in with no label.")
        return None
    return values[0] if values else None


def _merged(tool: Tool, rows: Records) -> Records:
    """One row for each item, with all its answers. Only the answers are held in memory."""
    answers: dict[Hashable, list[OutsideAnswer]] = {}
    with tempfile.TemporaryFile() as spool:
        for row in rows:
            if isinstance(row, BadRow):
                yield row
            elif (key := tool.key(row.cells)) in answers:
                answers[key] += row.answers
            else:
                answers[key] = list(row.answers)
                marshal.dump((row.line, row.cells), spool)
        spool.seek(0)
        for gathered in answers.values():
            line, cells = marshal.load(spool)
            yield Row(line, cells, gathered)


def with_extras(cells: Record, extras: Record) -> Record:
    """Adds the record's own fields, without letting them pass for what the tool recorded."""
    for name, value in extras.items():
        while name in cells or name == "label":
            name = f"original_{name}"
        cells[name] = value
    return cells


def single(choices: list[Any]) -> Any:
    return choices[0] if len(choices) == 1 else choices or None

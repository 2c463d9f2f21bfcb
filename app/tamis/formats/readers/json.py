"""JSON and JSONL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tamis.formats.columns import roles_by_name
from tamis.formats.readers.json_values import Values, values_of
from tamis.formats.readers.records import Records, records_table
from tamis.formats.table import BadRow, ReadOptions, Row, Table
from tamis.formats.text import Text, open_text


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_text(path, options) as text:
        yield table_of(text)


def table_of(text: Text) -> Table:
    table = records_table(*records_of(text))
    table.share_read, table.encoding = text.share_read, text.encoding
    return table


def records_of(text: Text) -> tuple[str, Records, str]:
    """The format's name, its records, and what their numbers count."""
    format, values = values_of(text)
    first = list(islice(values, 2))
    if len(first) == 1 and (inner := _unwrapped(first[0][1])):
        return "json", _records(enumerate(inner, 1)), "record"
    # In an array on one line, every record would be on line 1.
    if len(first) == 2 and first[0][0] == first[1][0]:
        numbered = enumerate(chain(first, values), 1)
        values = (v._replace(line=n) if isinstance(v, BadRow) else (n, v[1]) for n, v in numbered)
        return format, _records(values), "record"
    return format, _records(chain(first, values)), "line"


def _unwrapped(document: Any) -> list[Any] | None:
    """The records of `{"items": [...]}`, or of a file that is laid out by column."""
    if not isinstance(document, dict):
        return None
    text = document.get(roles_by_name(list(document)).get("text"))
    if isinstance(text, str) or isinstance(document.get("data"), dict):
        return None
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and (text is None or text is lists[0]):
        return lists[0]
    parts = document.values()
    if isinstance(text, list | dict) and all(
        type(part) is type(text) and len(part) == len(text) for part in parts
    ):
        keys = text if isinstance(text, dict) else range(len(text))
        if isinstance(text, list) or all(part.keys() == text.keys() for part in parts):
            return [{name: part[key] for name, part in document.items()} for key in keys]
    return None


def _records(values: Values) -> Records:
    for found in values:
        if isinstance(found, BadRow):
            yield found
        elif type(found[1]) is dict:
            yield Row(*found)
        elif isinstance(found[1], str):
            yield Row(found[0], {"text": found[1]})
        else:
            problem = 'It is not a JSON object such as {"text": "…"}.'
            yield BadRow(found[0], problem, str(found[1]))

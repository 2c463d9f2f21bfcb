"""JSON and JSONL."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import orjson

from tamis.formats.limits import check_columns
from tamis.formats.readers.json_values import Values, values_of
from tamis.formats.table import BadRow, ReadOptions, Row, Table
from tamis.formats.text import open_text


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_text(path, options) as text:
        format, values = values_of(text)
        columns: list[str] = []
        rows = _rows(values, columns)
        rows = chain(list(islice(rows, 200)), rows)
        yield Table(format, columns, rows, text.share_read, encoding=text.encoding)


def _rows(values: Values, columns: list[str]) -> Iterator[Row | BadRow]:
    known: set[str] = set()
    for found in values:
        if isinstance(found, BadRow):
            yield found
        elif type(found[1]) is not dict:
            yield BadRow(found[0], "It is not a JSON object.", orjson.dumps(found[1]).decode())
        else:
            if not known.issuperset(found[1]):
                columns += [name for name in found[1] if name not in known]
                known.update(columns)
                check_columns(len(columns))
            yield Row(*found)

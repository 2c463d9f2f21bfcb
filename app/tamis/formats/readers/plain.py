"""Text files, whose names say little: one item a line, unless the content is something else."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tamis.formats.columns import roles_by_name
from tamis.formats.readers import conll, delimited, json
from tamis.formats.readers.dialect import find_dialect
from tamis.formats.table import BadRow, ReadOptions, Row, Table
from tamis.formats.text import UNDECODABLE, Text, open_text

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_text(path, options) as text:
        yield _by_content(text) or _saved_sheet(text, options) or _by_line(text)


@contextmanager
def read_unnamed(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    """For a name with no known extension."""
    with open_text(path, options) as text:
        yield _by_content(text) or delimited.table_of(
            text, find_dialect(text.head, options.delimiter)
        )


def _by_content(text: Text) -> Table | None:
    if _JSON.match(text.head):
        return json.table_of(text)
    return conll.table_of(text) if conll.is_conll(text.head) else None


def _saved_sheet(text: Text, options: ReadOptions) -> Table | None:
    """Excel names its tab-separated files .txt."""
    dialect = find_dialect(text.head, options.delimiter)
    roles = roles_by_name(dialect.header.columns)
    named = "text" in roles and (len(roles) > 1 or dialect.delimiter == "\t")
    if options.delimiter or (named and dialect.header.title_rows < 4):
        return delimited.table_of(text, dialect)
    return None


def _by_line(text: Text) -> Table:
    def rows() -> Iterator[Row | BadRow]:
        for number, line in enumerate(text.lines(), 1):
            if text.damaged and UNDECODABLE in line:
                yield text.undecodable(number, line)
            elif not line.isspace():
                yield Row(number, {"text": line.rstrip()})

    return Table("text", ["text"], rows(), text.share_read, encoding=text.encoding)

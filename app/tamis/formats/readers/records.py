"""Makes a table of JSON-like records, and recognises the exports of other tools."""

from collections.abc import Iterator
from itertools import chain, islice

from tamis.formats.columns import is_export
from tamis.formats.header import SAMPLE_ROWS
from tamis.formats.limits import MAX_RECORD, check_columns
from tamis.formats.table import BadRow, Row, Table
from tamis.formats.tools import doccano, label_studio, prodigy, token_lists
from tamis.formats.tools.conversion import Records, Tool, convert

__all__ = ["Records", "records_table"]

_TOOLS: dict[str, type[Tool]] = {
    "label-studio": label_studio.LabelStudio,
    "label-studio-min": label_studio.LabelStudioMinimal,
    "doccano": doccano.Doccano,
    "prodigy": prodigy.Prodigy,
    "token-lists": token_lists.TokenLists,
}


def records_table(format: str, records: Records, unit: str, tool: str | None = None) -> Table:
    table = Table(format, [], records, unit=unit)
    head = _head(records)
    sample = [row.cells for row in head if isinstance(row, Row)]
    records = chain(head, records)
    tool = tool or next((n for n, t in _TOOLS.items() if any(map(t.recognises, sample))), None)
    # An export of Tamis carries the columns that its items came with, a tool's marks included.
    if sample and is_export(list(sample[0])):
        tool = None
    if tool:
        table.format = tool
        records = convert(_TOOLS[tool](sample, table.notes), records)
    rows = _naming_columns(records, table.columns)
    table.rows = chain(_head(rows), rows)
    return table


def _head(records: Records) -> list[Row | BadRow]:
    head, size = [], 0
    for row in islice(records, SAMPLE_ROWS):
        head.append(row)
        if (size := size + len(str(row))) > MAX_RECORD // 8:
            break
    return head


def _naming_columns(records: Records, columns: list[str]) -> Iterator[Row | BadRow]:
    known: set[str] = set()
    for row in records:
        if isinstance(row, Row) and not known.issuperset(row.cells):
            columns += [name for name in row.cells if name not in known]
            known.update(columns)
            check_columns(len(columns))
        yield row

"""Parquet. A column's type depends on all its rows, so they are spooled before any is written."""

import marshal
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tamis.formats.write import Batches
from tamis.formats.writers.cells import as_json, chunks_of

_SPANS = pa.list_(pa.struct([("start", pa.int64()), ("end", pa.int64()), ("type", pa.string())]))
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_JSON = pa.json_()
_ROW_GROUP_BYTES = 1 << 23


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    found: list[set[Any]] = [set() for _ in columns]
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as file:
        sizes = []
        for batch in batches:
            by_column = list(zip(*batch, strict=True))
            for types, cells in zip(found, by_column, strict=True):
                types.update(_types(cells))
            sizes.append(spool.write(marshal.dumps(by_column)))
        # A column that no one type holds, such as scores among condition codes, is JSON.
        chosen = [_JSON if len(types) > 1 else next(iter(types), pa.string()) for types in found]
        schema = pa.schema(zip(columns, chosen, strict=True))
        spool.seek(0)
        with pq.ParquetWriter(file, schema) as writer:
            group, held = [], 0
            for number, size in enumerate(sizes, 1):
                arrays = list(map(_array, marshal.loads(spool.read(size)), chosen))
                group.append(pa.record_batch(arrays, schema=schema))
                held += group[-1].nbytes
                if held > _ROW_GROUP_BYTES or number == len(sizes):
                    writer.write_table(pa.Table.from_batches(group))
                    group, held = [], 0
        yield from chunks_of(file)


def _types(cells: Sequence[Any]) -> set[Any]:
    present = set(map(type, cells)) - {type(None)}
    if present == {str}:
        return {pa.string()}
    values = [cell for cell in cells if cell is not None]
    if present == {list} or present == {tuple}:
        return {_SPANS if all(_is_span(span) for spans in values for span in spans) else _JSON}
    if present == {dict} and all(_is_int(score) for value in values for score in value.values()):
        traits = {tuple(sorted(value)) for value in values}
        return {pa.struct([(n, pa.int64()) for n in names]) if names else _JSON for names in traits}
    if present == {int} and not all(map(_is_int, (min(values), max(values)))):
        return {_JSON}
    return {_SCALARS.get(kind, _JSON) for kind in present}


def _is_int(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**63


def _is_span(value: Any) -> bool:
    match value:
        case [start, end, str()]:
            return _is_int(start) and _is_int(end)
    return False


def _array(cells: Sequence[Any], type: Any) -> Any:
    if type == _JSON:
        texts = pa.array([None if cell is None else as_json(cell) for cell in cells], pa.string())
        return pa.ExtensionArray.from_storage(_JSON, texts)
    if type == _SPANS:
        cells = [None if spans is None else list(map(tuple, spans)) for spans in cells]
    return pa.array(cells, type)

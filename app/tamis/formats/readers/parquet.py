"""Parquet, with the label names that Hugging Face stores beside it."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from tamis.formats.header import distinct
from tamis.formats.limits import check_columns, check_size
from tamis.formats.readers.records import Records, records_table
from tamis.formats.table import FormatError, ReadOptions, Row, Table
from tamis.formats.text import storable

_BATCH_BYTES = 1 << 27


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with path.open("rb") as source:
        with _reporting_damage():
            file = pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 20)
            reader = _Reader(file, options)
        table = records_table("parquet", reader.rows(), "row")
        table.columns += [] if table.columns else reader.columns
        table.share_read = lambda: reader.done / max(file.metadata.num_rows, 1)
        yield table


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = storable(str(error).partition("\n")[0][:200])
        raise FormatError(f"The Parquet file cannot be read ({cause}). Save it again.") from None


class _Reader:
    def __init__(self, file: Any, options: ReadOptions) -> None:
        self._file, self._options, self.done = file, options, 0
        self.columns = distinct(storable(file.schema_arrow.names))
        check_columns(len(self.columns))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        size = sum(max(group.total_byte_size, group.num_rows) for group in groups)
        check_size(size, options, unpacked=True)
        self._label_names = _label_names(file.schema_arrow.metadata or {})

    def rows(self) -> Records:
        size = 0
        with _reporting_damage():
            for batch in self._batches():
                size += sum(_decoded(column).nbytes for column in batch.columns)
                check_size(size, self._options, unpacked=True)
                values = map(self._values, self.columns, map(_decoded, batch.columns))
                for cells in zip(*values, strict=True):
                    self.done += 1
                    yield Row(self.done, dict(zip(self.columns, cells)))  # noqa: B905

    def _batches(self) -> Iterator[Any]:
        for index in range(self._file.num_row_groups):
            batches = partial(self._file.iter_batches, row_groups=[index], use_threads=False)
            # Reading reports damaged column metadata. Asking for it first would abort the process.
            if next(batches(1), None) is None:
                continue
            group = self._file.metadata.row_group(index)
            chunks = [group.column(number) for number in range(group.num_columns)]
            check_size(sum(chunk.num_values for chunk in chunks), self._options, unpacked=True)
            # Every row of a batch may repeat the longest text of a dictionary.
            longest = max(sum(map(_longest_repeat, chunks)), 1)
            yield from batches(max(1, min(2048, _BATCH_BYTES // longest)))

    def _values(self, name: str, column: Any) -> list[Any]:
        values, type = column.to_pylist(), column.type
        if names := self._label_names.get(name):
            return [_named(value, names) for value in values]
        if pa.types.is_string(type) or pa.types.is_large_string(type):
            return storable(values) if "\0" in "".join(filter(None, values)) else values
        if pa.types.is_integer(type):
            return values
        if isinstance(type, pa.JsonType):
            return [None if value is None else storable(json.loads(value)) for value in values]
        return list(map(_plain, values))


def _decoded(column: Any) -> Any:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _longest_repeat(chunk: Any) -> int:
    if not chunk.has_dictionary_page or chunk.physical_type != "BYTE_ARRAY":
        return 0
    stored = chunk.data_page_offset - chunk.dictionary_page_offset
    return stored * chunk.total_uncompressed_size // max(chunk.total_compressed_size, 1)


def _label_names(metadata: dict[bytes, bytes]) -> dict[str, list[str]]:
    found = {}
    with suppress(KeyError, TypeError, AttributeError, orjson.JSONDecodeError):
        for name, feature in orjson.loads(metadata[b"huggingface"])["info"]["features"].items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if feature.get("_type") == "ClassLabel":
                found[name] = storable(feature["names"])
    return found


def _named(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_named(part, names) for part in value]
    if not isinstance(value, int) or value >= len(names):
        return _plain(value)
    return names[value] if value >= 0 else None


def _plain(value: Any) -> Any:
    """As a JSON value."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        if list(value) == ["start", "end", "type"]:
            return _plain(list(value.values()))
        return {storable(name): _plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return storable(value.decode(errors="replace"))
    return value.isoformat() if isinstance(value, date | time) else storable(str(value))

"""One JSON object a line."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import orjson

from tamis.formats.write import Batches
from tamis.formats.writers.cells import as_json


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    for batch in batches:
        records = list(map(dict, map(zip, repeat(columns), batch)))
        try:
            lines = list(map(orjson.dumps, records))
        except orjson.JSONEncodeError:
            lines = [as_json(record).encode() for record in records]
        yield b"\n".join(lines) + b"\n"

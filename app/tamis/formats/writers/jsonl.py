"""One JSON object a line.

Hugging Face `datasets` fixes each column's type from the first 10 MB, and fails on a later row
that does not fit. So any row that is the first of its shape is moved up into that stretch.
"""

import tempfile
from collections.abc import Hashable, Iterator, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

import orjson

from tamis.formats.write import Batches
from tamis.formats.writers.cells import as_json, chunks_of

_EARLY_BYTES = 9 << 20
_MAX_SHAPES = 64


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    seen: list[set[Hashable]] = [{type(None)} for _ in columns]
    size = moved = 0
    with tempfile.TemporaryFile() as later:
        for batch in batches:
            lines = _lines(columns, batch)
            firsts = _first_of_their_shape(batch, seen)
            block = b"\n".join(lines) + b"\n"
            size += len(block)
            if size <= _EARLY_BYTES:
                yield block
                continue
            if firsts:
                moved += sum(1 for n, i in enumerate(sorted(firsts)) if i > n or later.tell())
                yield b"".join(lines[index] + b"\n" for index in sorted(firsts))
                block = b"".join(line + b"\n" for i, line in enumerate(lines) if i not in firsts)
            later.write(block)
        yield from chunks_of(later)
    if moved:
        notes.append(
            f"{moved} row(s) come earlier than their place, so that Hugging Face datasets "
            "sees every column’s type near the start of the file."
        )


def _lines(columns: Sequence[str], batch: Sequence[Sequence[Any]]) -> list[bytes]:
    try:
        return list(map(orjson.dumps, map(dict, map(zip, repeat(columns), batch))))
    except orjson.JSONEncodeError:
        return [as_json(dict(zip(columns, row, strict=True))).encode() for row in batch]


def _first_of_their_shape(batch: Sequence[Sequence[Any]], seen: list[set[Hashable]]) -> set[int]:
    firsts = set()
    for cell, known in zip(map(itemgetter, range(len(seen))), seen, strict=True):
        if len(known) < _MAX_SHAPES and not known.issuperset(map(type, map(cell, batch))):
            for index, shape in enumerate(map(_shape, map(cell, batch))):
                if shape not in known and len(known) < _MAX_SHAPES:
                    known.add(shape)
                    firsts.add(index)
    return firsts


def _shape(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset(zip(value, map(_shape, value.values()), strict=True))
    if isinstance(value, list | tuple):
        nested = value and isinstance(value[0], list | tuple | dict)
        return list, _shape(value[0]) if nested else frozenset(map(type, value))
    return type(value)

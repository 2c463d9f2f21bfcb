"""What the writers share."""

import json
from collections.abc import Iterator
from typing import IO, Any

import orjson


def as_json(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # An integer of more than 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else as_json(cell)


def chunks_of(spool: IO[bytes]) -> Iterator[bytes]:
    spool.seek(0)
    while chunk := spool.read(1 << 20):
        yield chunk

"""Cells as text, for formats that have no lists or objects."""

import json
from typing import Any

import orjson


def as_json(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # An integer of more than 64 bits.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else as_json(cell)

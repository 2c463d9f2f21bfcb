"""Streams the records of JSON text: one a line, in an array, or one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from tamis.formats.limits import MAX_RECORD
from tamis.formats.table import BadRow, FormatError
from tamis.formats.text import UNDECODABLE, Text, bad_row, split_lines, storable

Values = Iterator[tuple[int, Any] | BadRow]
"""Each value with the line that it starts on."""

# Slower than orjson, but takes what other programs write: NaN, lone surrogates, huge integers.
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_TOO_DEEP = "Its lists or objects are nested too deeply. Flatten them."
_GAP = re.compile(r"[\s,\ufeff]*")


def values_of(text: Text) -> tuple[str, Values]:
    """The format's name, and the values."""
    lines = [line.strip() for line in split_lines(text.head)[:50] if line.strip()]
    if not lines:
        raise FormatError("The file has no rows. Check that it holds your texts.")
    ends = [line[0] + line.removesuffix(",")[-1:] for line in lines[:2]]
    in_array = ends[0][0] == "[" and ends != ["[]", "{}"]
    if in_array or (ends[0][0] == "{" and "{}" not in ends):
        return "json", _Stream(text).values()
    return "jsonl", _by_line(text)


def _by_line(text: Text) -> Values:
    for number, line in enumerate(text.lines(), 1):
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            if line.strip():
                yield _parse_leniently(text, number, line)
            continue
        # orjson rounds an integer of more than 64 bits.
        if "\\u0000" in line or (type(value) is dict and type(value.get("id")) is float):
            yield _parse_leniently(text, number, line)
        elif len(line) > 500 and _is_too_deep(value):
            yield bad_row(number, _TOO_DEEP, line)
        else:
            yield number, value


def _parse_leniently(text: Text, number: int, line: str) -> tuple[int, Any] | BadRow:
    if UNDECODABLE in line:
        return text.undecodable(number, line)
    try:
        value = storable(_LENIENT.decode(line.lstrip("\ufeff").rstrip().removesuffix(",")))
    except (ValueError, RecursionError) as error:
        return bad_row(number, f"It is not valid JSON: {_cause(error)}.", line)
    return bad_row(number, _TOO_DEEP, line) if _is_too_deep(value) else (number, value)


def _is_too_deep(value: Any) -> bool:
    """Whether it could not be written again."""
    try:
        orjson.dumps([[value]])
    except orjson.JSONEncodeError as error:
        return "Recursion" in str(error)
    return False


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"{cause[0].lower()}{cause[1:]} at character {error.colno:,}"
    return "it is nested too deeply, or has too long a number"


class _Stream:
    def __init__(self, text: Text) -> None:
        self._text, self._blocks = text, text.blocks()
        self._buffer, self._position, self._line = "", 0, 1

    def values(self) -> Values:
        in_array = False
        while character := self._next_character():
            if character == ("]" if in_array else "["):
                in_array = not in_array
                self._position += 1
            else:
                yield self._value()
        if in_array:
            raise FormatError("The file ends before its closing “]”. It may have been cut short.")

    def _next_character(self) -> str:
        while True:
            gap = _GAP.match(self._buffer, self._position)
            assert gap
            self._advance(gap.end())
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _advance(self, end: int) -> str:
        passed = self._buffer[self._position : end]
        self._line += passed.count("\n") or passed.count("\r")
        self._position = end
        return passed

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        parts = [self._buffer[self._position :]]
        added = 0
        while added <= len(parts[0]) and (block := next(self._blocks, "")):
            parts.append(block)
            added += len(block)
        if added:
            self._buffer, self._position = "".join(parts), 0
        return bool(added)

    def _value(self) -> tuple[int, Any] | BadRow:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self._buffer, self._position)
                line, raw = self._line, self._advance(end)
                if self._text.damaged and UNDECODABLE in raw:
                    return self._text.undecodable(line, raw)
                if len(raw) > 500 and _is_too_deep(value):
                    return bad_row(line, _TOO_DEEP, raw)
                return line, storable(value) if _UNSTORABLE_ESCAPE.search(raw) else value
            except (ValueError, RecursionError) as error:
                if len(self._buffer) - self._position > MAX_RECORD or not self._read_more():
                    raise self._failure(error) from None

    def _failure(self, error: Exception) -> FormatError:
        stop = getattr(error, "pos", self._position)
        if stop - self._position > MAX_RECORD // 2:
            return FormatError(
                f"The record on line {self._line:,} is too long. Save the file as JSONL, "
                "with one item a line."
            )
        self._advance(stop)
        return FormatError(f"Line {self._line:,} is not valid JSON: {_cause(error)}.")

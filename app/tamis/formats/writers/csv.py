"""CSV that spreadsheets open as it is: UTF-8 with a byte-order mark, and no live formulas."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tamis.formats import formulas
from tamis.formats.write import Batches
from tamis.formats.writers.cells import as_text

_NEGATIVE_NUMBER = re.compile(r"-(0|[1-9]\d*)(\.\d+)?")
# Semicolons and tabs too, as some spreadsheets split at them.
_SPECIAL = ',"\r\n;\t'


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    names = [_fields([name], is_text=True)[0] for name in columns]
    if names[:2] == ["id", "text"]:
        names[:2] = [formulas.SIGNATURE]
    yield f"\ufeff{','.join(names)}\r\n".encode()
    for batch in batches:
        fields = [
            _fields(cells, is_text=name in ("id", "text"))
            for name, cells in zip(columns, zip(*batch, strict=True), strict=True)
        ]
        yield ("\r\n".join(map(",".join, zip(*fields, strict=True))) + "\r\n").encode()


def _fields(cells: Sequence[Any], *, is_text: bool) -> Sequence[str]:
    """A column at a time: most need no change, and this is faster than the csv module."""
    texts = [c if type(c) is str else "" if c is None else as_text(c) for c in cells]
    joined = "".join(texts)
    if any(character in joined for character in formulas.FIRST_CHARACTERS):
        risky = formulas.FIRST_CHARACTERS
        texts = [_escaped(text, is_text) if text[:1] in risky else text for text in texts]
    if any(character in joined for character in _SPECIAL):
        texts = ['"' + text.replace('"', '""') + '"' if text else "" for text in texts]
    return texts


def _escaped(text: str, is_text: bool) -> str:
    return text if not is_text and _NEGATIVE_NUMBER.fullmatch(text) else formulas.escape(text)

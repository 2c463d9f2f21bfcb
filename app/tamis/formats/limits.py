"""Bounds on what a file may make the reader hold in memory or unpack."""

from tamis.errors import TooLarge
from tamis.formats.table import FormatError, ReadOptions

MAX_RECORD = 32_000_000
"""Characters in one line or record: far above any item, to leave room for its annotations."""

MAX_COLUMNS = 2_000

DEFAULT_ARTICLES = 500
"""How many are taken from a live wiki, unless the admin says otherwise."""


class FileTooLarge(FormatError, TooLarge):
    status = TooLarge.status


def check_size(size: int, options: ReadOptions, *, unpacked: bool = False) -> None:
    if size > options.max_bytes:
        raise FileTooLarge(
            f"The file {'unpacks to' if unpacked else 'holds'} more than the limit of "
            f"{_amount(options.max_bytes)}. Split it into smaller files."
        )


def check_record(length: int, where: str) -> None:
    if length > MAX_RECORD:
        raise FileTooLarge(
            f"{where} is longer than {MAX_RECORD:,} characters. Split it into shorter items."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise FileTooLarge(
            f"The file has more than {MAX_COLUMNS:,} columns. Remove those that you do not need."
        )


def _amount(size: int) -> str:
    for unit, scale in (("GB", 1024**3), ("MB", 1024**2)):
        if size >= scale:
            return f"{size / scale:.4g} {unit}"
    return f"{size:,} bytes"

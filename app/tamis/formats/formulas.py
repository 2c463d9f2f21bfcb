"""Keeps a spreadsheet from running the texts of a CSV export as formulas.

An apostrophe goes before such a text, and comes off again only in a file that Tamis wrote.
"""

import re

from tamis.formats.columns import is_export

FIRST_CHARACTERS = frozenset("=+-@\t\r\n'")

# No other program quotes the second name alone, and every CSV parser reads it as usual.
SIGNATURE = 'id,"text"'

_FORMULA = re.compile(r"'*[=+\-@\t\r\n]")


def is_escaped(head: str, columns: list[str]) -> bool:
    signed = head.startswith(SIGNATURE) and '"' not in head[len(SIGNATURE) :][:2]
    # A spreadsheet that saves the export again drops those quotes, but keeps its columns.
    return signed or is_export(columns)


def escape(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell

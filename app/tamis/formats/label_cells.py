"""Finds labels and scores in a file's cells, before any project has been told of them."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson

from tamis.kinds.scores import whole_number
from tamis.names import name_key


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def trait_columns(columns: Sequence[str], traits: Sequence[str]) -> dict[str, str]:
    """The column for each trait, if there are several traits and each has one."""
    by_key = {name_key(column): column for column in columns}
    found = {trait: by_key[name_key(trait)] for trait in traits if name_key(trait) in by_key}
    return found if len(found) == len(traits) > 1 else {}


def without_point(cell: Any) -> Any:
    """Spreadsheets and data frames hold the number 7 as 7.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def decoded(cell: Any) -> Any:
    """Spreadsheets hold lists and objects, such as spans and trait scores, as JSON."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(cell) if isinstance(cell, str) else cell
    return cell


def scores_in(cells: Sequence[Any]) -> list[int]:
    parts: list[Any] = []
    for cell in cells:
        traits = decoded(cell) if str(cell).startswith("{") else None
        parts += traits.values() if isinstance(traits, dict) else [cell]
    return [score for score in map(whole_number, parts) if score is not None]


def count_labels(cells: Sequence[Any], *, spans: bool) -> dict[str, int]:
    """Commonest first. Spellings of one label count together, under the commonest of them."""
    names = Counter(str(without_point(name)).strip() for name in _names_in(cells, spans))
    spelling: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for name, count in names.most_common():
        counts[spelling.setdefault(name_key(name), name)] += count
    return dict(counts.most_common())


def _names_in(cells: Sequence[Any], spans: bool) -> list[Any]:
    if not spans:
        return [name for cell in cells for name in (cell if isinstance(cell, list) else [cell])]
    names = []
    for cell in cells:
        with suppress(ValueError, TypeError):  # Parsing the cell reports it.
            names += [name for _, _, name in decoded(cell)]
    return names

"""Where people's spans on one text differ."""

from collections.abc import Sequence
from typing import NamedTuple

from tamis.kinds import Value

_CONTEXT = 24


class Piece(NamedTuple):
    text: str
    type: str | None = None


def span_differences(text: str, values: Sequence[Value]) -> list[list[list[Piece]]]:
    """For each passage in dispute, and each person, its pieces as they marked them."""
    marked = [set(map(tuple, spans)) for spans in values]
    shared = set.intersection(*marked)
    passages: list[list[int]] = []
    for start, end, _ in sorted(set.union(*marked) - shared):
        if passages and start < passages[-1][1]:
            passages[-1][1] = max(passages[-1][1], end)
        else:
            passages.append([start, end])
    return [[_pieces(text, spans, *passage) for spans in values] for passage in passages]


def _pieces(text: str, spans: Value, start: int, end: int) -> list[Piece]:
    at, stop = max(0, start - _CONTEXT), end + _CONTEXT
    pieces = [Piece("…")] if at else []
    for first, last, name in spans:
        if start <= first < end:
            pieces += [Piece(text[at:first]), Piece(text[first:last], name)]
            at = last
    return [*pieces, Piece(text[at:stop] + "…" * (stop < len(text)))]

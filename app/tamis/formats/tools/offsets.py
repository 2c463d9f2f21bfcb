"""Other tools' offsets as Unicode code points."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from tamis.formats.tools.conversion import RecordError

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")

QuotedSpan = tuple[int, int, Any, str | None]
"""Start, end, type, and the text that the tool says it covers."""


def spans_in(text: str, spans: Iterable[QuotedSpan], *, utf16: bool = False) -> list[list[Any]]:
    """Takes the way of counting under which every span covers the text that it quotes."""
    spans = list(spans)
    if not spans:
        return []
    # Where each astral character's second unit is, and each CRLF that a browser counted once.
    halves = [m.start() + 1 + n for n, m in enumerate(_ASTRAL.finditer(text))]
    breaks = [m.start() - n for n, m in enumerate(re.finditer("\r\n", text))]
    countings = [(halves, -1)] if utf16 else [([], 0), (halves, -1), (breaks, 1)]
    moved: list[list[Any]]
    for marks, step in countings:
        moved = [[*(at + step * bisect_left(marks, at) for at in s[:2]), str(s[2])] for s in spans]
        splits = step < 0 and not set(marks).isdisjoint(at for s in spans for at in s[:2])
        if not splits and all(_covers(text, m, s[3]) for m, s in zip(moved, spans, strict=True)):
            return sorted(_trimmed(text, *span) for span in moved)
    start, end, _, quoted = next((s for s in spans if not _covers(text, s, s[3])), spans[0])
    if quoted is None:
        raise RecordError(f"The span {start}–{end} does not fit its text.")
    raise RecordError(
        f"The span {start}–{end} should cover “{quoted[:60]}” but covers "
        f"“{text[start:end][:60]}”. The text may have changed since it was marked."
    )


def _covers(text: str, span: Any, quoted: str | None) -> bool:
    start, end = span[:2]
    if not 0 <= start < end <= len(text):
        return False
    return quoted is None or _bare(text[start:end]) == _bare(quoted)


def _bare(text: str) -> str:
    # Label Studio quotes a line break as a backslash and an n.
    return "".join(text.replace("\\n", "").split())


def _trimmed(text: str, start: int, end: int, name: str) -> list[Any]:
    covered = text[start:end]
    if covered.isspace():
        return [start, end, name]
    return [end - len(covered.lstrip()), start + len(covered.rstrip()), name]

"""CoNLL in IOB2: a token, a tab and a tag on each line."""

from collections.abc import Iterator, Sequence
from typing import Any

import regex

from tamis.formats.table import FormatError
from tamis.formats.write import Batches

# A word, or any other character with its accents and emoji parts.
_TOKEN = regex.compile(r"\w+|(?=\S)\X")


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    if not {"text", "label"} <= set(columns):
        raise FormatError("CoNLL holds texts with spans only. Use CSV, xlsx, JSONL or Parquet.")
    text_at, label_at = columns.index("text"), columns.index("label")
    unlabelled = blank_spans = 0
    for batch in batches:
        sentences = []
        for row in batch:
            lines, lost = (
                _lines(row[text_at], row[label_at]) if row[label_at] is not None else ("", 0)
            )
            unlabelled += not lines
            blank_spans += lost
            sentences.append(lines and lines + "\n")
        yield "".join(sentences).encode()
    others = ", ".join(name for name in columns if name not in ("text", "label"))
    notes.append(
        "CoNLL holds only tokens and tags. It leaves out the spacing between tokens"
        + (f" and these columns: {others}." if others else ".")
    )
    if unlabelled:
        notes.append(f"Left out {unlabelled:,} item(s) with no label or no words.")
    if blank_spans:
        notes.append(f"Left out {blank_spans:,} span(s) that cover only spaces.")


def _lines(text: str, spans: Any) -> tuple[str, int]:
    """Also counts the spans that hold no token."""
    if not isinstance(spans, list | tuple):
        raise FormatError("CoNLL holds spans only. Export as CSV, xlsx, JSONL or Parquet.")
    parts, done, lost = [], 0, 0
    for start, end, name in sorted(spans):
        if start < done:
            raise FormatError("CoNLL cannot hold spans that overlap. Export as JSONL or Parquet.")
        parts.append(_untagged(text[done:start]))
        tokens, name = _TOKEN.findall(text[start:end]), " ".join(name.split())
        parts += [f"{token}\t{'I' if n else 'B'}-{name}\n" for n, token in enumerate(tokens)]
        done, lost = end, lost + (not tokens)
    return "".join(parts) + _untagged(text[done:]), lost


def _untagged(text: str) -> str:
    return "\tO\n".join([*_TOKEN.findall(text), ""])

"""Tokens with a tag each, as a text with spans."""

import re
from collections.abc import Sequence
from typing import Any

TAG = re.compile(r"O|[BIESLU]-.+")


def tagged_text(tokens: Sequence[str], tags: Sequence[str]) -> tuple[str, list[list[Any]]]:
    """One rule reads IOB1, IOB2, BIOES and BILOU: a span goes on only where its tag says so."""
    spans: list[list[Any]] = []
    start, open_type = 0, None
    for token, tag in zip(tokens, tags, strict=True):
        end = start + len(token)
        if tag == "O":
            open_type = None
        else:
            if tag[0] in "IEL" and tag[2:] == open_type:
                spans[-1][1] = end
            else:
                spans.append([start, end, tag[2:]])
            open_type = tag[2:] if tag[0] in "BI" else None
        start = end + 1
    return " ".join(tokens), spans

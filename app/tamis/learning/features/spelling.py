"""What a word's letters and spacing say of it, as hashed columns."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from zlib import crc32

import numpy as np

from tamis.learning.task import Array

_CLUES = 6


def spelling_columns(texts: Sequence[str], starts: Array, offsets: Array) -> Array:
    """(words, clues): a 32-bit number for each clue. Text i owns `starts[i]` to `starts[i + 1]`."""
    # A list for each word would keep the garbage collector busy.
    (begins, ends), edges = offsets.T.tolist(), starts.tolist()
    forms: dict[tuple[str, bool, bool], int] = {}
    places = [
        forms.setdefault(
            (
                text[start:end],
                text[start - 1 : start].strip() != "",
                text[end : end + 1].strip() != "",
            ),
            len(forms),
        )
        for text, first, stop in zip(texts, edges, edges[1:], strict=False)
        for start, end in zip(begins[first:stop], ends[first:stop], strict=True)
    ]
    return np.array([_clues(*form) for form in forms], np.uint32).reshape(-1, _CLUES)[places]


@lru_cache(maxsize=100_000)
def _clues(word: str, joins_previous: bool, joins_next: bool) -> tuple[int, ...]:
    lower = word.casefold()
    shape = "".join(category for category, _ in groupby(map(unicodedata.category, word)))
    spacing = f"{joins_previous}{joins_next}"
    clues = (lower, lower[:3], lower[-3:], lower[-2:], shape, shape[:2] + spacing)
    return tuple(
        crc32(clue.encode(errors="surrogatepass"), kind) for kind, clue in enumerate(clues)
    )

"""Splits a text into the words that a tagger labels."""

from itertools import chain

import numpy as np
import regex

from tamis.learning.task import Array

# These scripts put no space between words, so each character stands for one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_JOINER = r"[\u00ad\u200c\u200d]"
_WORD = regex.compile(
    rf"(?:{_LETTER}[\p{{M}}{_JOINER}]*)+|(?=[^\s\p{{Cc}}\p{{Cf}}])\X", regex.VERSION1
)


def word_offsets(text: str) -> Array:
    """(words, 2) code-point offsets. An emoji sequence or a punctuation mark is one word."""
    spans = chain.from_iterable(match.span() for match in _WORD.finditer(text))
    return np.fromiter(spans, np.int32).reshape(-1, 2)

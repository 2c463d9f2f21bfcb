"""Measures of a text's length, vocabulary and punctuation that need no knowledge of its language.

All texts are measured at once, as one array of code points.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from tamis.learning.task import Array

MEASURES = (
    "characters",
    "words",
    "distinct words",
    "long words",
    "sentences",
    "commas",
    "word length",
    "word length spread",
    "sentence length",
    "vocabulary richness",
    "long word share",
    "capital share",
    "digit share",
    "comma share",
    "quote share",
    "other mark share",
    "questions and exclamations",
    "paragraphs",
)
SIZES = slice(6)
"""The measures that grow with the length of the text."""

_SPACE, _NEWLINE, _STOP, _ASK, _COMMA, _QUOTE, _MARK, _DIGIT, _CAPITAL, _LETTER, _SIGN = range(11)
_PUNCTUATION = {
    _NEWLINE: "\n",
    _STOP: ".…。।۔։።",
    _ASK: "?!？！؟",
    _COMMA: ",;，、；،؛",
    _QUOTE: '"“”„«»「」『』',
}
_LONG_WORD = 7
_CHARACTERS_AT_ONCE = 500_000


def surface_measures(texts: Sequence[str]) -> Array:
    """(texts, measures) in the order of `MEASURES`. Counts are given as logarithms."""
    measures = np.empty((len(texts), len(MEASURES)), np.float32)
    ends = np.cumsum([len(text) + 1 for text in texts], dtype=np.int64)
    edges = np.unique(ends // _CHARACTERS_AT_ONCE, return_index=True)[1].tolist()
    for start, stop in zip(edges, [*edges[1:], len(texts)], strict=False):
        measures[start:stop] = _measure(texts[start:stop])
    return measures


@cache
def _tables() -> tuple[Array, Array]:
    """Each code point's class, and a random number that ignores its case."""
    by_category = {"Lu": _CAPITAL, "L": _LETTER, "M": _LETTER, "N": _DIGIT, "Z": _SPACE}
    by_category["Cc"] = _SPACE
    characters = [chr(point) for point in range(0x10000)]
    categories = map(unicodedata.category, characters)
    classes = np.array([by_category.get(c, by_category.get(c[0], _MARK)) for c in categories])
    classes[0x3040:0x3100] = classes[0x3400:0xA000] = _SIGN  # Kana and Han: a word each.
    for kind, marks in _PUNCTUATION.items():
        classes[list(map(ord, marks))] = kind
    lower = np.array([ord(character.lower()[0]) for character in characters], np.uint64)
    mixed = (lower + 1) * np.uint64(0x9E3779B97F4A7C15)
    return classes.astype(np.uint8), (mixed ^ (mixed >> 29)) * np.uint64(0xBF58476D1CE4E5B9)


def _measure(texts: Sequence[str]) -> Array:
    count = len(texts)
    joined = (" ".join(texts) + " ").encode("utf-32-le", "surrogatepass")
    points = np.minimum(np.frombuffer(joined, np.uint32), 0xFFFF)
    owner = np.repeat(np.arange(count), [len(text) + 1 for text in texts])
    class_of, hash_of = _tables()
    classes = class_of[points]
    tally = np.bincount(owner * (_SIGN + 1) + classes, minlength=count * (_SIGN + 1))
    tally = tally.reshape(count, -1).T

    in_word, sign = classes >= _DIGIT, classes == _SIGN
    goes_on = in_word & ~sign
    joins_previous = goes_on & np.roll(goes_on, 1)
    starts = np.flatnonzero(in_word & ~joins_previous)
    ends = np.flatnonzero(in_word & ~np.roll(joins_previous, -1)) + 1
    lengths, word_owner = ends - starts, owner[starts]

    def per_text(owners: Array, weights: Array | None = None) -> Array:
        return np.bincount(owners, weights, minlength=count)

    def runs(marked: Array) -> Array:
        """Counts the marks that have a word after them and before the next mark."""
        marks_before = np.searchsorted(np.flatnonzero(marked), starts) + word_owner
        return per_text(word_owner[np.diff(marks_before, prepend=-1) > 0])

    # A word is known by the sum of its letters' numbers, with the first counted twice.
    hashes = hash_of[points]
    running = np.cumsum(hashes)
    identity = (running[ends - 1] - running[starts] + 2 * hashes[starts]) >> 24
    keys = np.sort(word_owner.astype(np.int64) << 40 | identity.astype(np.int64))
    distinct = per_text(keys[np.diff(keys, prepend=-1) > 0] >> 40)

    words = per_text(word_owner)
    per_word = 1 / np.maximum(words, 1)
    long_words = per_text(word_owner[lengths >= _LONG_WORD])
    sentences = runs((classes == _STOP) | (classes == _ASK))
    clipped = np.minimum(lengths, 20)
    word_length = per_text(word_owner, clipped) * per_word
    variance = per_text(word_owner, clipped**2) * per_word - word_length**2
    characters = tally[_STOP:].sum(axis=0)
    per_character = 1 / np.maximum(characters, 1)
    return np.column_stack(
        [
            *np.log1p([characters, words, distinct, long_words, sentences, tally[_COMMA]]),
            word_length,
            np.sqrt(np.maximum(variance, 0)),
            np.log1p(words / np.maximum(sentences, 1)),
            distinct * np.sqrt(per_word),  # Guiraud's index
            long_words * per_word,
            *np.sqrt(tally[[_CAPITAL, _DIGIT, _COMMA, _QUOTE, _MARK]] * per_character),
            *np.log1p([tally[_ASK], runs(classes == _NEWLINE)]),
        ]
    )

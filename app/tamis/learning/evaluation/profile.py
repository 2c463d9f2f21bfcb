"""The linguistic profile of a selection (Halitaj & Zubiaga, 2025)."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

# Scripts written without spaces count one word for each character.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}]|[\w--[\p{Han}\p{Hiragana}]]+", regex.V1)
_SENTENCE_END = regex.compile(r"[.!?…؟।]+[\"'”’»)]*\s+|[。！？\n]+")


@dataclass(frozen=True)
class Profile:
    tokens: int
    unique_words: int
    type_token_ratio: float
    richness: float
    """Unique words over the square root of tokens."""
    words_per_sentence: float
    characters_per_word: float


def linguistic_profile(texts: Sequence[str]) -> Profile:
    parts = (_WORD.findall(part) for text in texts for part in _SENTENCE_END.split(text))
    sentences = [sentence for sentence in parts if sentence]
    words = [word.lower() for sentence in sentences for word in sentence]
    if not words:
        return Profile(0, 0, 0.0, 0.0, 0.0, 0.0)
    tokens, unique = len(words), len(set(words))
    return Profile(
        tokens,
        unique,
        unique / tokens,
        unique / tokens**0.5,
        tokens / len(sentences),
        sum(map(len, words)) / tokens,
    )

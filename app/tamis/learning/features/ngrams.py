"""Hashed counts of character and word n-grams, computed for many texts at once."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
import regex
from scipy.sparse import csr_array, vstack

from tamis.learning.task import Array

_BITS = 18
COLUMNS = 1 << _BITS
CHARACTER_COLUMNS = COLUMNS // 2
"""Character n-grams fill the columns below this one, and word n-grams the rest."""

_LONGEST = 5
_BATCH = 256  # Small enough for the working arrays to stay in the processor's cache.
_MULTIPLIER = np.uint32(0x9E3779B1)
_SPACE, _LETTER, _SYMBOL = range(3)
# An ideograph or a kana is a token of its own, since no spaces mark the words there.
_JOINS = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}])\w")


def ngram_counts(texts: Sequence[str], character_columns: int = CHARACTER_COLUMNS) -> csr_array:
    """Character 2–5-grams within words, and word 1–2-grams. Counts stop at 255.

    Fewer `character_columns` keep a random part of the character n-grams, the same in every text.
    """
    starts = range(0, len(texts), _BATCH)
    if not starts:
        return csr_array((0, COLUMNS), dtype=np.uint8)
    batches = [_count(texts[start : start + _BATCH], character_columns) for start in starts]
    return vstack(batches, format="csr")


def sublinear(counts: csr_array) -> csr_array:
    """1 + log(count), in single precision."""
    data = np.log(counts.data, dtype=np.float32)
    data += 1
    return csr_array((data, counts.indices, counts.indptr), shape=counts.shape)


def _count(texts: Sequence[str], character_columns: int) -> csr_array:
    padded = [f" {' '.join(unicodedata.normalize('NFKC', t).casefold().split())} " for t in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le", "surrogatepass"), np.uint32)
    first_keys = np.arange(len(texts) + 1, dtype=np.uint32) << _BITS
    owners = np.repeat(first_keys[:-1], [len(text) for text in padded])
    keys, counts = np.unique(
        np.concatenate(
            [*_character_keys(codes, owners, character_columns), *_word_keys(codes, owners)]
        ),
        return_counts=True,
    )
    return csr_array(
        (
            counts.clip(max=255).astype(np.uint8),
            (keys & (COLUMNS - 1)).astype(np.int32),
            np.searchsorted(keys, first_keys).astype(np.int32),
        ),
        shape=(len(texts), COLUMNS),
    )


def _character_keys(codes: Array, owners: Array, kept: int) -> list[Array]:
    """A key is the text's number in the high bits and the column in the low ones."""
    filled = codes != ord(" ")
    hashes, valid, keys = _mixed(codes), filled[:-1] | filled[1:], []
    for size in range(2, _LONGEST + 1):
        hashes = _mixed(hashes[:-1] + codes[size - 1 :])
        columns = hashes >> (33 - _BITS)
        keys.append((owners[: len(hashes)] | columns)[valid & (columns < kept)])
        valid = valid[:-1] & filled[size - 1 : -1]  # Only an n-gram's ends may be spaces.
    return keys


def _word_keys(codes: Array, owners: Array) -> list[Array]:
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros(present[-1] + 1, np.int8)
    table[present] = [_role(code) for code in present.tolist()]
    roles = table[codes]
    continues = (roles == _LETTER) & (np.roll(roles, 1) == _LETTER)
    filled = roles != _SPACE
    codes, owners, begins = codes[filled], owners[filled], ~continues[filled]
    starts = np.flatnonzero(begins)
    if not len(starts):
        return []
    places = (np.arange(len(codes)) - starts[np.cumsum(begins) - 1]).astype(np.uint32)
    words = np.add.reduceat(_mixed(_mixed(codes) + places), starts, dtype=np.uint32)
    owners = owners[starts] | CHARACTER_COLUMNS
    pairs = _mixed(_mixed(words[:-1]) + words[1:])
    return [
        owners | (_mixed(words) >> (33 - _BITS)),
        (owners[1:] | (pairs >> (33 - _BITS)))[owners[1:] == owners[:-1]],
    ]


def _mixed(values: Array) -> Array:
    values = values * _MULTIPLIER
    values ^= values >> 15
    values *= _MULTIPLIER
    return values


@cache
def _role(code: int) -> int:
    if code == ord(" "):
        return _SPACE
    return _LETTER if _JOINS.match(chr(code)) else _SYMBOL

"""The frozen network that turns texts into vectors, as the rest of Tamis sees it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from tamis.learning.task import Array

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NO_ENCODER = "none"
"""The encoder setting for n-grams alone."""


class Encoding(NamedTuple):
    embedding: Array
    """(texts, width) in half precision."""
    word_vectors: Array | None = None
    """(all words, width) in half precision, when word offsets were passed."""


class Encoder(Protocol):
    revision: str
    """Changes whenever the vectors would; safe in a file name."""

    def encode(self, texts: Sequence[str], words: Sequence[Array] | None = None) -> Encoding:
        """`words` holds each text's (words, 2) offsets. Long texts are read in pieces."""

"""How a passage is laid out as tokens: alone, with its context, in windows, or in a pattern."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tamis.errors import TamisError
from tamis.learning.features.words import word_offsets
from tamis.learning.learners.patterns import MASK, TEXT
from tamis.learning.task import Array, Passage
from tamis.names import quoted

_LONGEST_VERBALIZER = 6


class Piece(NamedTuple):
    """What the network reads at once."""

    ids: Sequence[int]
    slots: Sequence[int] = ()
    """The positions that the head reads; none where it reads the piece as a whole."""
    outputs: int = 1


@dataclass
class Inputs:
    """Pieces in the order of their passages, so that their outputs are in that order too."""

    pieces: list[Piece]
    truncated: int = 0
    """Passages whose own text was cut."""
    words: list[Array] = field(default_factory=list)
    """Tagging: each passage's word offsets."""

    def __post_init__(self) -> None:
        self.lengths = np.array([len(piece.ids) for piece in self.pieces], np.int64)
        self.starts = np.cumsum([0, *(piece.outputs for piece in self.pieces)])


class Tokens:
    """A tokenizer that reads users' text as text, even where it spells a special token."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer = tokenizer
        self.window = window
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        sample = self._backend.encode("a")
        own = [place for place, source in enumerate(sample.sequence_ids) if source is not None]
        self.opening, self.closing = sample.ids[: own[0]], sample.ids[own[-1] + 1 :]
        self.room = window - len(self.opening) - len(self.closing)

    def encode(self, texts: Sequence[str]) -> list[Any]:
        return self._backend.encode_batch(texts, add_special_tokens=False)

    def piece(self, ids: list[int], slots: Sequence[int] = (), outputs: int = 1) -> Piece:
        shifted = [slot + len(self.opening) for slot in slots]
        return Piece(self.opening + ids + self.closing, shifted, outputs)


def overlapping(encoding: Any, start: int, end: int) -> list[int]:
    """The positions of the tokens that cover some of these characters."""
    return [i for i, (first, stop) in enumerate(encoding.offsets) if first < end and stop > start]


@dataclass(frozen=True)
class TextAlone:
    tokens: Tokens

    def read(self, passages: Sequence[Passage]) -> Inputs:
        room = self.tokens.room
        texts = self.tokens.encode([passage.text for passage in passages])
        pieces = [self.tokens.piece(text.ids[:room]) for text in texts]
        return Inputs(pieces, sum(len(text) > room for text in texts))


@dataclass(frozen=True)
class WithContext:
    """Sentence, previous, next and topic between separators. Context is cut first."""

    tokens: Tokens

    def read(self, passages: Sequence[Passage]) -> Inputs:
        pieces, truncated = [], 0
        separator = self.tokens.closing[-1:]
        for passage in passages:
            text, *context = (part.ids for part in self.tokens.encode(_fields(passage)))
            left = self.tokens.room - len(context) * len(separator)
            truncated += len(text) > left
            ids = text[:left]
            for part in _shortened(context, left - len(ids)):
                ids += separator + part
            pieces.append(self.tokens.piece(ids))
        return Inputs(pieces, truncated)


def _fields(passage: Passage) -> list[str]:
    context = {name: str(value) for name, value in passage.context.items() if value}
    titles = ", ".join(context[name] for name in ("section", "article") if name in context)
    neighbours = [context.get(name, "") for name in ("previous", "next")]
    return [passage.text, *neighbours, context.get("topic", titles)]


def _shortened(parts: list[list[int]], room: int) -> list[list[int]]:
    """Shares the room evenly, and passes on what a short part does not need."""
    kept = list(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda i: len(parts[i]))):
        kept[index] = parts[index][: room // (len(parts) - done)]
        room -= len(kept[index])
    return kept


@dataclass(frozen=True)
class WordWindows:
    """One output per word, at its first token. A long text is read in overlapping windows."""

    tokens: Tokens

    def read(self, passages: Sequence[Passage]) -> Inputs:
        texts = [passage.text for passage in passages]
        words = [word_offsets(text) for text in texts]
        pieces = []
        for encoding, offsets in zip(self.tokens.encode(texts), words, strict=True):
            ids = encoding.ids or [self.tokens.tokenizer.unk_token_id or 0]
            ends = [end for _, end in encoding.offsets]
            firsts = np.searchsorted(ends, offsets[:, 0], side="right").clip(max=len(ids) - 1)
            pieces += self._windows(ids, firsts)
        return Inputs(pieces, words=words)

    def _windows(self, ids: list[int], firsts: Array) -> list[Piece]:
        room = self.tokens.room
        margin = room // 8 if len(ids) > room else 0
        core = room - 2 * margin
        pieces = []
        for first in range(0, len(ids), core):
            start = max(0, min(first - margin, len(ids) - room))
            slots = (firsts[(first <= firsts) & (firsts < first + core)] - start).tolist()
            if slots:
                pieces.append(self.tokens.piece(ids[start : start + room], slots, len(slots)))
        return pieces


class Cloze:
    """The text inside a pattern, with as many masks as the longest verbalizer has tokens."""

    def __init__(self, tokens: Tokens, pattern: str, verbalizers: dict[str, str]) -> None:
        self.tokens, self.pattern, self.verbalizers = tokens, pattern, verbalizers
        self.answers = [self._answer(label, word) for label, word in verbalizers.items()]
        self._masks = [tokens.tokenizer.mask_token_id] * max(map(len, self.answers))
        labels = list(verbalizers)
        for label, answer in zip(labels, self.answers, strict=True):
            if (twin := labels[self.answers.index(answer)]) != label:
                raise TamisError(
                    f"The verbalizers of {quoted(twin)} and {quoted(label)} are the same word to "
                    "this encoder. Give each label its own."
                )
        bare, _, _ = self._filled("", "")
        if len(tokens.encode([bare])[0]) + len(self._masks) + 8 > tokens.room:
            raise TamisError(
                f"The pattern {quoted(pattern)} leaves no room for a text in {tokens.window} "
                "tokens. Shorten it, or raise the option “max_length”."
            )

    def _filled(self, text: str, word: str) -> tuple[str, tuple[int, int], tuple[int, int]]:
        """The whole question, and where the text and the word are in it."""
        before, after = self.pattern.split(TEXT)
        blank = self.pattern.index(MASK) + (len(text) - len(TEXT) if MASK in after else 0)
        before, after = before.replace(MASK, word), after.replace(MASK, word)
        start = len(before)
        return before + text + after, (start, start + len(text)), (blank, blank + len(word))

    def _answer(self, label: str, word: str) -> list[int]:
        """Tokenised in place, since many tokenizers spell a word differently after a space."""
        question, _, (start, end) = self._filled("a", word)
        (encoding,) = self.tokens.encode([question])
        places = overlapping(encoding, start, end) if word else []
        ids = [encoding.ids[place] for place in places]
        edges = [edge for place in places for edge in encoding.offsets[place]]
        if not ids or self.tokens.tokenizer.unk_token_id in ids:
            problem = "is not in the encoder’s vocabulary"
        elif len(ids) > _LONGEST_VERBALIZER:
            problem = f"takes {len(ids)} tokens, and {_LONGEST_VERBALIZER} is the most"
        elif question[min(edges) : max(edges)].strip() != word:
            problem = f"runs into the letters next to {MASK} in {quoted(self.pattern)}"
        else:
            return ids
        raise TamisError(
            f"The verbalizer {quoted(word)} for {quoted(label)} {problem}. "
            "Choose a short, common word in the option “verbalizers”."
        )

    def read(self, passages: Sequence[Passage]) -> Inputs:
        word = next(iter(self.verbalizers.values()))
        questions = [self._filled(passage.text, word) for passage in passages]
        encodings = self.tokens.encode([question for question, _, _ in questions])
        pieces, truncated = [], 0
        for encoding, (_, text, blank) in zip(encodings, questions, strict=True):
            ids, places = encoding.ids, overlapping(encoding, *blank)
            mask, stop = places[0], places[-1] + 1
            excess = len(ids) - len(places) + len(self._masks) - self.tokens.room
            if excess > 0:
                truncated += 1
                end = max(set(overlapping(encoding, *text)) - set(places)) + 1
                del ids[end - excess : end]
                if end <= mask:
                    mask, stop = mask - excess, stop - excess
            ids[mask:stop] = self._masks
            pieces.append(self.tokens.piece(ids, range(mask, mask + len(self._masks))))
        return Inputs(pieces, truncated)


Layout = TextAlone | WithContext | WordWindows | Cloze

"""Split a paragraph into sentences. Footnote marks stay with the sentence that they follow."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tamis.formats.wiki.languages import Language
from tamis.formats.wiki.marks import FOOTNOTES, GLUE, HOLE, words

STOPS = ".!?…։؟۔।॥።"
WIDE_STOPS = "。！？"
CLOSERS = "\"'”’»“)\\]」』）"

# The general splitter slows down sharply on long runs of unmatched quotation marks.
_MAX_GENERAL_LENGTH = 10_000

_END = re.compile(
    rf"(?P<stop>[{STOPS}{WIDE_STOPS}]+)(?P<tail>[{CLOSERS}{FOOTNOTES}{HOLE}]*)(?P<space> ?)"
)
_NEXT_WORD = re.compile(rf"[\"'“‘«„(\[¿¡$€£ʻ]{{0,3}} ?(?P<word>\w+|{HOLE})(?P<dot>\.?)")
_WORD_BREAK = re.compile(rf"[ {GLUE}(\[\"“«/–—-]|(?<=\b[dlDL])['’]")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}")
_NUMBER = re.compile(r"\d.*|[IVXLC]+")
_QUOTATION = re.compile(
    r'(?<![\w.,!?])"(?! )[^"“”]{1,1500}”|(?<![\w.,!?])"(?! )[^"]{1,1500}"'
    r"|“[^“”]{1,1500}”|«[^«»]{1,1500}»|„[^„“”]{1,1500}[“”]"
    r"|\((?:[^()]|\([^()]{0,200}\)){1,600}\)|「[^「」]{1,1500}」"
    r"|(?<![^ ])['‘](?=[^\W\d])(?:[^'‘’]|(?<=\w)['’](?=\w)){1,400}['’](?!\w)"
)
# A capital letter after one of these is no initial.
_LETTERED = words("war vitamin vitamina type class group plan appendix part phase letter hepatitis")


def split_sentences(paragraph: str, language: Language) -> list[str]:
    """A quotation or an aside in brackets stays whole, since one footnote covers all of it."""
    cuts = [0, *_boundaries(paragraph, language), len(paragraph)]
    return [text for start, end in pairwise(cuts) if (text := paragraph[start:end].strip())]


def _boundaries(text: str, language: Language) -> Iterator[int]:
    by_rules = language.starters or len(text) > _MAX_GENERAL_LENGTH
    general = None if by_rules else _general_boundaries(text, language.code)
    quotations = (found.span() for found in _QUOTATION.finditer(text))
    opened = closed = 0
    for end in _END.finditer(text):
        while closed <= end.start():
            opened, closed = next(quotations, (len(text), len(text)))
        if opened < end.start() and end.end("tail") < closed:
            continue
        if end["stop"][-1] in WIDE_STOPS or _ends_sentence(text, end, language, general):
            yield end.end()


def _general_boundaries(text: str, code: str) -> set[int]:
    import sentencex

    plain = re.sub(f"[{FOOTNOTES}]", " ", text)
    return {
        found["start_index"] + len(found["text"]) - len(found["text"].lstrip())
        for found in sentencex.get_sentence_boundaries(code, plain)
    }


def _ends_sentence(
    text: str, end: re.Match[str], language: Language, general: set[int] | None
) -> bool:
    following = _NEXT_WORD.match(text, end.end())
    if not end["space"] or not following:
        return False
    if any(mark in end["tail"] for mark in FOOTNOTES):
        return not starts_in_lower_case(following["word"])
    if starts_in_lower_case(following["word"]):
        return False
    if general is not None:
        return end.end() in general
    starter = following["word"] in language.starters and not following["dot"]
    if end["stop"] != ".":
        aside = following[0].startswith("(") or following["word"][0].isdigit()
        return starter or not aside
    before = _WORD_BREAK.split(text[max(0, end.start() - 40) : end.start()])
    word = before[-1]
    if end["tail"]:
        return True
    if word in language.prefixes or (word[1:] and word[0].lower() + word[1:] in language.prefixes):
        return starter and word[0].isupper() and word.lower() not in language.prefixes
    if word.lower() in language.number_prefixes and _NUMBER.fullmatch(following["word"]):
        return False
    if len(word) == 1 and word.isupper():
        return starter or (len(before) > 1 and before[-2].lower() in _LETTERED)
    if word in language.suffixes or _DOTTED.fullmatch(word):
        return starter
    if language.ordinal and re.fullmatch(language.ordinal, word):
        return starter
    # Either half of "p. ex." or "p. sh."
    halves = ("".join(before[-2:]), f"{word}.{following['word']}" if following["dot"] else "")
    return not any("." in half and half in language.prefixes for half in halves)


def starts_in_lower_case(word: str) -> bool:
    """Names such as "pH" and "eBay" may start a sentence."""
    return word[0].islower() and not word[1:2].isupper()

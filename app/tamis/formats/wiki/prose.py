"""Find an article's paragraphs, and the clean sentences in them."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from tamis.formats.wiki import marks
from tamis.formats.wiki.languages import LAST_APPENDICES, Language
from tamis.formats.wiki.marks import AUTHOR, BLOCK, CITED, FOOTNOTES, GLUE, HOLE, NOTE, SOUND
from tamis.formats.wiki.markup import flatten, keep_together
from tamis.formats.wiki.quantities import subscript, superscript
from tamis.formats.wiki.sentences import (
    CLOSERS,
    STOPS,
    WIDE_STOPS,
    split_sentences,
    starts_in_lower_case,
)

Footnote = Literal["cited", "tagged", "none"]

MAX_SENTENCE_LENGTH = 1500


class Sentence(NamedTuple):
    text: str
    footnote: Footnote


class Paragraph(NamedTuple):
    section: str
    sentences: list[Sentence]
    dropped: int
    """Sentences with a hole or broken markup, and fragments."""


_CONTAINER = re.compile(
    r"(?im)^[ :\xad]*+(?P<table>\{\|)|^ *+(?P<table_end>\|\})"
    r"|<(?P<end>/?)(?P<tag>table|blockquote|center|[uod]l|h[1-6]|figure)\b[^<>]*>|^(?===.*=[ \t]*$)"
)
_BLOCK_TAG = re.compile(r"(?i)</?(?:div|p|hr)\b[^<>]*>")
_HEADING = re.compile(r"(={1,6})(.+?)\1")
_NO_WORDS = re.compile(rf"[\s\xad{HOLE}{SOUND}{NOTE}]*")
_NOT_PROSE = ("*", "#", ":", ";", "|", "!", " ", "----", "{|", "<li")
_SWITCH = re.compile(r"__[^\W_a-z]+(?:_[^\W_a-z]+)*__")
_AND = re.compile(r" (?:and|i|eta|dhe|et|y|e|&) ")

_FORMATTING = re.compile(
    r"(?i)</?(?:b|i|u|em|strong|small|big|span|font|abbr|cite|code|tt|kbd|samp|var|q|bdi|mark|dfn"
    r"|time|ins|wbr|noinclude|onlyinclude)\b[^<>]*>"
)
_SHIFTED = re.compile(r"(?i)<(sup|sub)>([^<>]{0,80})</\1>")
_ITALIC = re.compile(r"''[^'\n]{1,80}''(?:(?<=[!?]'') (?=.))?")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]"
)
_ASIDE = re.compile(rf" ?\(([^(){SOUND}]*+{SOUND}[^()]*+)\)")
_SOUND_ONLY = re.compile(
    rf"(?:[^{SOUND}]{{0,30}}(?::|(?i:pronounced|pronunciat|ahoskatua|shqiptohet))|UK|US)?"
    rf"(?:[ {SOUND}{FOOTNOTES}/]|\b(?:or|also|o|edo|ose)\b)+"
)
_NOT_FOOTNOTE = re.compile(f"[^{FOOTNOTES}]")
_RUN = f"[{FOOTNOTES}]++"


def _before_space(run: re.Match[str]) -> str:
    """Move the space that was typed before footnotes behind them, unless punctuation follows."""
    spaced = run[1].endswith(" ") or run.string[run.end() : run.end() + 1].isalnum()
    return run[1].replace(" ", "") + " " * spaced


def _without_commas(run: re.Match[str]) -> str:
    return run[0][0] + _NOT_FOOTNOTE.sub("", run[0])


_TIDY_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (rf"\({AUTHOR}(?:[;, ]*{AUTHOR})*\)", CITED),
    (r"(?i)\[(?:citation needed|cal citació)\]", marks.TAGGED),
    # Footnote numbers that were pasted in as text.
    (r"(?<=[.,;\"”»\]]) ?\[(?:\d{1,3}|note \d+)\]", NOTE),
    (rf" ((?:[{FOOTNOTES}] ?)+)", _before_space),
    (rf" ?\(([{FOOTNOTES}]*) ?\)", r"\1"),
    # Punctuation typed between footnotes, or on both sides of one.
    (rf"([.,;:]{_RUN})(?: ?,{_RUN})+", _without_commas),
    (rf"([.!?][\"”»]?{_RUN}) ?\.(?!\.)", r"\1"),
    (rf"([,;:])({_RUN}) ?([.,;:])", r"\3\2"),
    # A footnote may be all that separates two words.
    (rf"(?<=[\w.,;:!?\"”»)%])({_RUN})(?=[^\W\u2e80-\U0003ffff]|[(“«]|\"\w)", r"\1 "),
    (r"\. \. \.", "..."),
    (r" (?=[,;:!?)]|\.(?![.\w]))", ""),
    (rf"(\([{FOOTNOTES}]*) ", r"\1"),
    (r"(?<=[^\W\d]{2})\.\.(?!\.)", "."),
    (r"\.(?<=[a-z]{3}\.)(?=[A-Z][a-z]+ [a-z])", ". "),
]
_TIDY = [(re.compile(pattern), replacement) for pattern, replacement in _TIDY_RULES]
_REMNANT = re.compile(
    rf"[{HOLE}{SOUND}{AUTHOR}{{}}|\ufffd]|\[\[|\]\]|''|</?[a-zA-Z!]|/>|-->|==|://|&#?\w+;"
    r"|\[\d{1,3}\]|\([,;:]|[,;:]\)|[,;:] ?[,;]|[,;:]\.(?!\.)"
)
_COMPLETE = re.compile(rf"[{STOPS}{WIDE_STOPS}][{CLOSERS}]{{0,3}}$")
_FIRST_WORD = re.compile(r"[\"'“‘«„「『(\[¿¡$€£]{0,3} ?(\w+)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\u9fff]")


def paragraphs(wikitext: str, language: Language) -> Iterator[Paragraph]:
    for section, block in _blocks(flatten(wikitext, language), language):
        pieces = split_sentences(_plain(block), language)
        kept = [sentence for piece in pieces if (sentence := _finish(piece))]
        yield Paragraph(section, kept, len(pieces) - len(kept))


def _without_containers(text: str) -> str:
    """Tables, quotations and HTML lists. One that is never closed ends at the next heading."""
    pieces = []
    depth = position = 0
    for found in _CONTAINER.finditer(text):
        if not depth:
            pieces.append(text[position : found.start()] + (BLOCK if found[0] else ""))
        elif not found[0]:
            pieces.append("\n")
        position = found.end()
        if not found[0]:
            depth = 0
        elif found["table_end"] or found["end"]:
            depth = max(0, depth - 1)
        else:
            depth += 1
    return "".join(pieces) + ("" if depth else text[position:])


def _blocks(text: str, language: Language) -> Iterator[tuple[str, str]]:
    """Each run of prose lines outside the appendices, with its nearest heading."""
    text = _BLOCK_TAG.sub(BLOCK, _without_containers(_SWITCH.sub("", text)))
    section = ""
    appendix_level = 0
    lines: list[str] = []
    for line in [*text.split("\n"), ""]:
        heading = line.startswith("=") and _HEADING.fullmatch(line.rstrip(f" \t\xad{BLOCK}"))
        if heading or line.startswith(_NOT_PROSE) or _NO_WORDS.fullmatch(line):
            for block in " ".join(lines).split(BLOCK):
                if not appendix_level and not _NO_WORDS.fullmatch(block):
                    yield section, block
            lines = []
        else:
            lines.append(line)
        if heading:
            level = len(heading[1])
            section = " ".join(
                marks.ANY_MARK.sub("", _plain(heading[2]).replace(GLUE, " ")).split()
            )
            if not appendix_level or level <= appendix_level:
                appendix_level = level if _is_appendix(section, level, language) else 0


def _is_appendix(heading: str, level: int, language: Language) -> bool:
    parts = _AND.split(heading.lower().replace(",", "").replace("’", "'").rstrip(":."))
    return all(
        part in language.appendices or (level <= 2 and part in LAST_APPENDICES) for part in parts
    )


def _plain(text: str) -> str:
    """Text and marks only, spaced the same with or without footnotes."""
    if "<" in text:
        text = _FORMATTING.sub("", re.sub(r"(?i)</?br\b[^<>]*>", " ", text))
        text = _SHIFTED.sub(_shift, text)
    if "''" in text:
        text = re.sub(rf"(?<=''') ?{SOUND}(?: ?{SOUND})*", "", text)
        text = _ITALIC.sub(lambda title: keep_together(title[0]), text)
        text = _without_emphasis(text)
    text = _ENTITY.sub(lambda entity: marks.ANY_MARK.sub("", html.unescape(entity[0])), text)
    text = " ".join(_INVISIBLE.sub("", text).split())
    if SOUND in text:
        text = _ASIDE.sub(_without_sounds, text)
    for pattern, replacement in _TIDY:
        text = pattern.sub(replacement, text)
    return text


def _shift(tag: re.Match[str]) -> str:
    if re.fullmatch(rf"[{FOOTNOTES}, ]*|\[.*\]", tag[2]):
        return tag[2].replace(",", "")
    return superscript(tag[2]) if tag[1].lower() == "sup" else subscript(tag[2])


def _without_emphasis(text: str) -> str:
    lengths = [len(run) for run in re.findall("''+", text)]
    italics = sum(length == 2 or length >= 5 for length in lengths)
    bolds = sum(length >= 3 for length in lengths)
    # As in MediaWiki, "l'''Avenç''" and "''Time'''s" hold an apostrophe beside the italics.
    if italics % 2 and bolds % 2:
        text, found = re.subn(r"(?<=\b\w)'''(?!')", "&#39;''", text, count=1)
        if not found:
            text = re.sub(r"(?<=[^\s'])'''(?!')", "&#39;''", text, count=1)
    return re.sub("''+", lambda run: "'" if len(run[0]) in (4, 6) else "", text)


def _without_sounds(aside: re.Match[str]) -> str:
    kept = footnotes = ""
    for part in re.split(r"(?=[;,])", aside[1]):
        words = part.lstrip(";, ")
        if SOUND in part and _SOUND_ONLY.fullmatch(words):
            footnotes += _NOT_FOOTNOTE.sub("", part)
        else:
            # "Catalan: Andorra" stands well without the pronunciation after it.
            kept += re.sub(rf"(?<=\w) {SOUND}$", "", part) if ":" in part else part
    kept = kept.lstrip(";, ")
    return (f" ({kept})" if kept else "") + footnotes


def _finish(piece: str) -> Sentence | None:
    text = piece.translate({ord(mark): None for mark in FOOTNOTES} | {ord(GLUE): " "})
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not _is_whole(text):
        return None
    # A tag beside a citation says that part of the sentence still lacks a source.
    if marks.TAGGED in piece:
        return Sentence(text, "tagged")
    return Sentence(text, "cited" if CITED in piece else "none")


def _is_whole(text: str) -> bool:
    if len(text) > MAX_SENTENCE_LENGTH or _REMNANT.search(text) or not _COMPLETE.search(text[-4:]):
        return False
    first = _FIRST_WORD.match(text)
    return (
        first is not None
        and not starts_in_lower_case(first[1])
        and (text.count(" ") >= 2 or _UNSPACED.search(text) is not None)
        and text.count('"') % 2 == 0
        and all(text.count(left) == text.count(right) for left, right in ("()", "[]", "«»"))
    )

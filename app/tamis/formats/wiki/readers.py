"""Dumps and wikitext files as tables of sentences."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from tamis.formats.limits import check_size
from tamis.formats.table import FormatError, ReadOptions, Row, Table
from tamis.formats.text import UNDECODABLE, open_text, storable
from tamis.formats.wiki.dump import MAX_PAGE_BYTES, DumpReader, is_redirect
from tamis.formats.wiki.languages import language_of
from tamis.formats.wiki.pages import Page, Wiki
from tamis.formats.wiki.prose import Paragraph, Sentence, paragraphs

COLUMNS = (
    *("id", "text", "article", "revision", "section", "previous", "next"),
    *("footnote", "before", "after", "site"),
)
MAX_NEIGHBOURS = 6
"""On each side, in `before` and `after`."""

_DUMP = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<mediawiki\b")
_EXTENSION = re.compile(r"(?i)(?:\.(?:wiki|wikitext|mediawiki|mw|txt))+$")


@contextmanager
def read_dump(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    """Faults past the first article are raised as the rows are read, and notes come at the end."""
    size = path.stat().st_size
    check_size(size, options)
    with path.open("rb") as file:
        reader = DumpReader(file, name, options)
        pages = iter(reader)
        first = next(pages, None)
        if first is None:
            raise FormatError(
                f"{name} holds no article text: {reader.other_pages:,} of its pages are redirects "
                f"or not articles, and {reader.pages_without_text:,} have no text. Use a "
                "pages-articles dump or a file from Special:Export."
            )
        notes: list[str] = []

        def rows() -> Iterator[Row]:
            yield from _rows(chain([first], pages), notes)
            _note(notes, "Redirects and other pages that are not articles", reader.other_pages)
            _note(notes, "Pages with no text", reader.pages_without_text)

        yield Table(
            "wiki-dump",
            list(COLUMNS),
            rows(),
            share_read=lambda: 1.0 if file.closed else file.tell() / size,
            unit="sentence",
            notes=notes,
        )


@contextmanager
def read_wikitext(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    """One article, whose title is the file's name."""
    limit = min(options.max_bytes, MAX_PAGE_BYTES)
    check_size(path.stat().st_size, replace(options, max_bytes=limit))
    with open_text(path, options) as text:
        wikitext, encoding = "".join(text.blocks()), text.encoding
    if UNDECODABLE in wikitext:
        raise FormatError(
            f"{name} has bytes that are not {encoding} text. Pick the file’s encoding, or save it "
            "as UTF-8."
        )
    if _DUMP.match(wikitext):
        raise FormatError(f"{name} is an XML dump, not wikitext. Rename it to end in .xml.")
    if is_redirect(wikitext):
        raise FormatError(f"{name} is a redirect. Import the article that it points to.")
    title = " ".join(_EXTENSION.sub("", storable(name).strip()).replace("_", " ").split())
    page = Page(Wiki(options.language), unicodedata.normalize("NFC", title), "", wikitext)
    notes: list[str] = []
    rows = _rows([page], notes)
    yield Table("wikitext", list(COLUMNS), rows, unit="sentence", encoding=encoding, notes=notes)


def _note(notes: list[str], what: str, count: int) -> None:
    if count:
        notes.append(f"{what} were left out: {count:,}.")


def _paragraphs(page: Page) -> Iterator[Paragraph]:
    language = language_of(page.wiki.language)
    media = {page.wiki.file_namespace.lower(), page.wiki.category_namespace.lower()}
    return paragraphs(page.wikitext, replace(language, media=language.media | media))


def _rows(pages: Iterable[Page], notes: list[str]) -> Iterator[Row]:
    count = dropped = repeated = 0
    for page in pages:
        seen = set()
        for paragraph in _paragraphs(page):
            dropped += paragraph.dropped
            for place, sentence in enumerate(paragraph.sentences):
                if sentence.text in seen:
                    repeated += 1
                    continue
                seen.add(sentence.text)
                count += 1
                yield Row(count, _cells(page, paragraph, place, sentence))
    _note(notes, "Fragments, and sentences with a formula or an unknown template,", dropped)
    _note(notes, "Sentences repeated within their article", repeated)


def _cells(page: Page, paragraph: Paragraph, place: int, sentence: Sentence) -> dict[str, object]:
    before = paragraph.sentences[max(0, place - MAX_NEIGHBOURS) : place]
    after = paragraph.sentences[place + 1 : place + 1 + MAX_NEIGHBOURS]
    identity = f"{page.title}\0{sentence.text}".encode()
    return {
        "id": hashlib.blake2b(identity, digest_size=16).hexdigest(),
        "text": sentence.text,
        "article": page.title,
        "revision": page.revision,
        "section": paragraph.section,
        "previous": before[-1].text if before else "",
        "next": after[0].text if after else "",
        "footnote": sentence.footnote,
        "before": [list(neighbour) for neighbour in before],
        "after": [list(neighbour) for neighbour in after],
        "site": page.wiki.site,
    }

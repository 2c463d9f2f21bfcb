"""Read and write MediaWiki's XML export format."""

import bz2
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from tamis.formats.limits import FileTooLarge, check_size
from tamis.formats.table import FormatError, ReadOptions
from tamis.formats.wiki.links import site_of
from tamis.formats.wiki.pages import Page, Wiki

MAX_PAGE_BYTES = 16 * 1024**2
"""Eight times the size of the largest page that MediaWiki accepts by default."""

_CHUNK = 128 * 1024
_BEFORE_MEASURING = 2 * 1024**2
"""More than a preview reads."""
_PLAUSIBLE_RATIO = 50
_MAX_DEPTH = 20
_REDIRECT = re.compile(r"\s*#(?:(?i:redirec\w+)|[^\W\da-z]{5,})\s*:?\s*\[\[")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def is_redirect(wikitext: str) -> bool:
    return bool(_REDIRECT.match(wikitext, 0, 100))


class DumpReader:
    """Streams the latest revision of each article, and counts the pages that it passes over."""

    def __init__(self, file: BufferedReader, name: str, options: ReadOptions) -> None:
        self.other_pages = 0
        self.pages_without_text = 0
        self._file = file
        self._name = name
        self._options = options
        self._wiki = Wiki(options.language)
        self._namespaces: set[str] = set()
        self._namespace_key = ""
        self._path: list[str] = []
        self._text: list[str] = []
        self._page: dict[str, str] = {}
        self._revision: dict[str, str] = {}
        self._latest: dict[str, str] = {}
        self._ready: list[Page] = []
        self._started = False
        self._bytes_in_element = 0

    def __iter__(self) -> Iterator[Page]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        finished = False
        try:
            for chunk in self._chunks():
                parser.Parse(chunk, False)
                yield from self._take_ready()
            finished = True
            parser.Parse(b"", True)
            yield from self._take_ready()
        except (expat.ExpatError, LookupError, ValueError) as error:
            if not self._started:
                raise self._not_a_dump() from error
            if finished:
                raise self._cut_short() from error
            raise FormatError(
                f"{self._name} is not well-formed XML: {error}. Download or export it again."
            ) from error

    def _take_ready(self) -> list[Page]:
        ready, self._ready = self._ready, []
        return ready

    def _chunks(self) -> Iterator[bytes]:
        stream = _unpacked(self._file)
        measured = stream is self._file
        total = 0
        try:
            while chunk := stream.read(_CHUNK):
                total += len(chunk)
                self._bytes_in_element += len(chunk)
                check_size(total, self._options, unpacked=stream is not self._file)
                if not measured and total > _BEFORE_MEASURING and self._may_pass_limit(total):
                    self._measure()
                    measured = True
                if self._bytes_in_element > MAX_PAGE_BYTES:
                    raise FileTooLarge(
                        f"{self._name} holds a page or tag of over {MAX_PAGE_BYTES:,} bytes, more "
                        "than a wiki allows. Export it again without that page."
                    )
                yield chunk
        except EOFError as error:
            raise self._cut_short() from error
        except (OSError, zlib.error) as error:
            raise FormatError(
                f"{self._name} is damaged and cannot be decompressed ({error}). Download it again."
            ) from error

    def _may_pass_limit(self, unpacked: int) -> bool:
        ratio = unpacked / self._file.tell()
        size = os.fstat(self._file.fileno()).st_size
        return ratio > _PLAUSIBLE_RATIO or ratio * size > self._options.max_bytes

    def _measure(self) -> None:
        """Unpack without parsing, which finds a file too large many times sooner."""
        position = self._file.tell()
        self._file.seek(0)
        stream, total = _unpacked(self._file), 0
        while chunk := stream.read(8 * _CHUNK):
            total += len(chunk)
            check_size(total, self._options, unpacked=True)
        self._file.seek(position)

    def _cut_short(self) -> FormatError:
        title = self._page.get("title")
        place = f" at or after the page “{title[:100]}”" if title else ""
        return FormatError(
            f"{self._name} is truncated: it ends{place} too soon. Download it again."
        )

    def _not_a_dump(self) -> FormatError:
        return FormatError(
            f"{self._name} is not a MediaWiki XML dump: it does not start with <mediawiki>. Use a "
            "pages-articles dump or a file from Special:Export, plain or compressed as bz2 or gz."
        )

    def _refuse_doctype(self, name: str, *_: object) -> None:
        if name != "mediawiki":
            raise self._not_a_dump()
        raise FormatError(
            f"{self._name} has a DOCTYPE, which can define entities that expand without limit. "
            "MediaWiki writes none: remove it, or export the pages again."
        )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._path:
            if tag != "mediawiki":
                raise self._not_a_dump()
            self._started = True
            self._wiki = Wiki(attributes.get("xml:lang") or self._wiki.language)
        self._path.append(tag)
        self._text.clear()
        if len(self._path) > _MAX_DEPTH:
            raise FormatError(f"{self._name} nests its tags deeper than a dump. Export it again.")
        if tag == "page":
            self._page, self._latest = {}, {}
        elif tag == "revision":
            self._revision = {}
        elif tag == "namespace":
            self._namespace_key = attributes.get("key", "")

    def _end(self, tag: str) -> None:
        text = "".join(self._text)
        self._text.clear()
        self._bytes_in_element = 0
        match self._path[1:]:
            case ["page", "revision", "id" | "timestamp" | "model" | "text"]:
                self._revision[tag] = text
            case ["page", "revision"] if _age(self._revision) >= _age(self._latest):
                self._latest = self._revision
            case ["page", "title" | "ns" | "redirect"]:
                self._page[tag] = text.strip()
            case ["page"]:
                self._end_page()
            case ["siteinfo", "base"]:
                self._wiki = replace(self._wiki, site=site_of(text.strip()))
            case ["siteinfo", "namespaces", "namespace"] if text and len(self._namespaces) < 1000:
                self._namespaces.add(text[:255])
                if self._namespace_key == "6":
                    self._wiki = replace(self._wiki, file_namespace=text)
                elif self._namespace_key == "14":
                    self._wiki = replace(self._wiki, category_namespace=text)
        self._path.pop()

    def _end_page(self) -> None:
        title, wikitext = self._page.get("title", ""), self._latest.get("text", "")
        prefix, colon, _ = title.partition(":")
        # Exports older than version 0.6 have no <ns>.
        namespace = self._page.get("ns", prefix if colon and prefix in self._namespaces else "0")
        if (
            namespace != "0"
            or "redirect" in self._page
            or is_redirect(wikitext)
            or self._latest.get("model", "wikitext") != "wikitext"
        ):
            self.other_pages += 1
        elif not title or not wikitext:
            self.pages_without_text += 1
        else:
            revision = self._latest.get("id", "").strip()
            self._ready.append(Page(self._wiki, title[:255], revision[:20], wikitext))


def _unpacked(file: BufferedReader) -> BufferedIOBase:
    head = file.peek(3)
    if head.startswith(b"BZh"):
        return bz2.BZ2File(file)
    return gzip.GzipFile(fileobj=file) if head.startswith(b"\x1f\x8b") else file


def _age(revision: dict[str, str]) -> tuple[str, str]:
    return revision.get("timestamp", "").strip(), revision.get("id", "").strip().zfill(20)


def save_dump(pages: Iterable[Page], path: Path) -> int:
    """Write one wiki's pages as a dump, and count them. A failure leaves `path` as it was."""
    partial = path.with_name(path.name + ".part")
    count = 0
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            for page in pages:
                if not count:
                    file.write(_header(page.wiki))
                count += 1
                file.write(
                    f"<page>{_element('title', page.title)}<ns>0</ns><revision>"
                    f"{_element('id', page.revision)}{_element('text', page.wikitext)}"
                    "</revision></page>\n"
                )
            file.write("</mediawiki>\n" if count else "<mediawiki/>\n")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return count


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(_NOT_XML.sub(' ', text))}</{tag}>"


def _header(wiki: Wiki) -> str:
    files = _element("namespace", wiki.file_namespace, ' key="6"')
    categories = _element("namespace", wiki.category_namespace, ' key="14"')
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" '
        f"xml:lang={quoteattr(_NOT_XML.sub('', wiki.language))}>\n"
        f"<siteinfo>{_element('base', wiki.site)}"
        f"<namespaces>{files}{categories}</namespaces></siteinfo>\n"
    )

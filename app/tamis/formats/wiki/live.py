"""Download articles from a live wiki, by title or by category."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

import httpx

from tamis.formats.limits import DEFAULT_ARTICLES
from tamis.formats.wiki.api import Api, WikiError, api_addresses, user_agent
from tamis.formats.wiki.pages import Page, Wiki

Progress = Callable[[int, int], None]
"""Titles done, and their total (0 until it is known). Raising from it stops the download."""

_BATCH = 50
_BATCH_URL_BYTES = 6000
_MAX_CATEGORY_REPLIES = 1000
_NOT_A_TITLE = re.compile(r"[|\x00-\x1f\ud800-\udfff]|.{256}")
_PASTED_LINK = re.compile(r"https?://[^/]+/wiki/([^?#]+).*")


class Articles:
    """Iterating downloads the pages; `missing` and `limited` are complete after the last."""

    def __init__(
        self,
        addresses: list[httpx.URL],
        agent: str,
        wanted: list[str] | str,
        limit: int,
        progress: Progress | None,
    ) -> None:
        self.missing: list[str] = []
        """Titles that lead to no article: absent, invalid, or another kind of page."""
        self.limited = False
        """Whether the limit left titles out."""
        self._addresses, self._agent = addresses, agent
        self._wanted, self._limit = wanted, limit
        self._progress = progress
        self._done = self._total = 0

    def __iter__(self) -> Iterator[Page]:
        self.missing, self._done, self._total = [], 0, 0
        with httpx.Client(headers={"User-Agent": self._agent}, timeout=60) as client:
            yield from self._download(Api(client, self._addresses[0], self._report))

    def _report(self) -> None:
        if self._progress:
            self._progress(self._done, self._total)

    def _download(self, api: Api) -> Iterator[Page]:
        wiki = _wiki(api, self._addresses)
        wanted = self._wanted
        found = _members(api, wiki, wanted) if isinstance(wanted, str) else wanted
        titles = list(islice(found, self._limit + 1))
        self.limited = len(titles) > self._limit
        del titles[self._limit :]
        self._total = len(titles)
        self._report()
        seen: set[str] = set()
        for batch in _batches(titles):
            yield from self._pages(api, wiki, batch, seen)
            self._done += len(batch)
            self._report()
        if not seen:
            examples = ", ".join(f"“{title[:80]}”" for title in self.missing[:5])
            raise WikiError(f"{api.url.host} has no such article: {examples}. Check the titles.")

    def _pages(self, api: Api, wiki: Wiki, batch: list[str], seen: set[str]) -> Iterator[Page]:
        moves: dict[str, str] = {}
        if valid := [title for title in batch if not _NOT_A_TITLE.search(title)]:
            # A reply that would grow too large leaves some pages' text to the next one.
            for part in api.query(
                len(valid) + 1,
                prop="revisions",
                rvprop="ids|content",
                rvslots="main",
                redirects="1",
                converttitles="1",
                titles="|".join(valid),
            ):
                moves |= _moves(part)
                for page in _articles(api, part, wiki):
                    if page.title not in seen:
                        seen.add(page.title)
                        yield page
        self.missing += [title for title in batch if _destination(title, moves) not in seen]


def fetch_articles(
    address: str,
    *,
    titles: Iterable[str] | None = None,
    category: str | None = None,
    contact: str,
    limit: int = DEFAULT_ARTICLES,
    progress: Progress | None = None,
) -> Articles:
    """Check the request at once, with no network call, and download as the result is iterated."""
    if isinstance(titles, str):
        titles = titles.splitlines()
    listed = list(dict.fromkeys(filter(None, map(_title, titles or ()))))
    category = _title(category or "")
    if bool(listed) == bool(category):
        raise WikiError("Give either article titles or one category.")
    if _NOT_A_TITLE.search(category):
        raise WikiError("That is not the name of a category. Give one, such as “Rivers of Spain”.")
    if limit < 1:
        raise WikiError("The limit must be at least one article.")
    return Articles(
        api_addresses(address), user_agent(contact), listed or category, limit, progress
    )


def _title(typed: str) -> str:
    link = _PASTED_LINK.fullmatch(typed.strip())
    title = (unquote(link[1]) if link else typed).replace("_", " ")
    return unicodedata.normalize("NFC", " ".join(title.split()))


def _batches(titles: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for title in titles:
        length = len(quote(title, errors="replace")) + 3
        if batch and (len(batch) == _BATCH or size + length > _BATCH_URL_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(title)
        size += length
    yield batch


def _wiki(api: Api, addresses: list[httpx.URL]) -> Wiki:
    match api.find(addresses, meta="siteinfo", siprop="general|namespaces"):
        case {
            "general": {"lang": str(language)},
            "namespaces": {"6": {"name": str(files)}, "14": {"name": str(categories)}},
        }:
            return Wiki(language, str(api.url.join("index.php")), files, categories)
    raise _unexpected(api)


def _members(api: Api, wiki: Wiki, category: str) -> Iterator[str]:
    prefix, colon, rest = category.partition(":")
    if colon and prefix.strip().lower() in ("category", wiki.category_namespace.lower()):
        category = rest.strip()
    empty = True
    for part in api.query(
        _MAX_CATEGORY_REPLIES,
        list="categorymembers",
        cmtitle=f"Category:{category}",
        cmnamespace="0",
        cmlimit="500",
    ):
        for member in _records(part, "categorymembers"):
            empty = False
            yield str(member.get("title", ""))
    if empty:
        raise WikiError(
            f"The category “{category}” on {api.url.host} holds no articles of its own. Check its "
            "name, or give one of its subcategories."
        )


def _unexpected(api: Api) -> WikiError:
    return WikiError(
        f"{api.url.host} does not answer as MediaWiki 1.32 or later does. Import a file from its "
        "Special:Export page instead."
    )


def _records(part: dict[str, Any], key: str) -> list[dict[str, Any]]:
    found = part.get(key)
    return [row for row in found if isinstance(row, dict)] if isinstance(found, list) else []


def _moves(part: dict[str, Any]) -> dict[str, str]:
    return {
        str(move.get("from")): str(move.get("to"))
        for key in ("normalized", "converted", "redirects")
        for move in _records(part, key)
    }


def _destination(title: str, moves: dict[str, str]) -> str:
    for _ in moves:
        title = moves.get(title, title)
    return title


def _articles(api: Api, part: dict[str, Any], wiki: Wiki) -> Iterator[Page]:
    for page in _records(part, "pages"):
        match page:
            case {
                "ns": 0,
                "title": str(title),
                "revisions": [
                    {
                        "revid": int(revision),
                        "slots": {"main": {"contentmodel": "wikitext", "content": str(text)}},
                    }
                ],
            }:
                yield Page(wiki, title, str(revision), text)
            case {"revisions": [dict(revision_record)]} if "slots" not in revision_record:
                raise _unexpected(api)

"""Addresses on a wiki. Every one is http(s) or empty, whatever a file claimed."""

import re
from urllib.parse import quote, urlencode

_ADDRESS = re.compile(
    r"(?i)(?P<origin>https?://(?P<host>[\w.-]+|\[[\da-f:]+\])(?::\d{1,5})?)"
    r"(?P<path>/[\w./~%+-]*)?(?P<rest>.*)"
)
_SCRIPTS_UNDER_W = re.compile(
    r"(?i)(?:.+\.)?(?:wiki(?:pedia|books|news|quote|source|versity|voyage|media)|wiktionary"
    r"|mediawiki|miraheze)\.org"
)


def site_of(base: str) -> str:
    """A wiki's index.php, from the address of one of its pages; empty where that does not tell."""
    found = _ADDRESS.fullmatch(base) if len(base) < 2000 else None
    if not found or not found["path"]:
        return ""
    folder, script, _ = found["path"].partition("/index.php")
    if script:
        return found["origin"] + folder + script
    return found["origin"] + "/w/index.php" if _SCRIPTS_UNDER_W.fullmatch(found["host"]) else ""


def read_link(site: str, article: str, section: str = "") -> str:
    link = _link(site, article)
    return f"{link}#{quote(section.replace(' ', '_'), safe='')}" if link and section else link


def edit_link(site: str, article: str, section: str = "") -> str:
    """Opens the lead alone, or else the whole article.

    MediaWiki takes sections by number, and numbers shift as the article is edited.
    """
    return _link(site, article, action="edit", **({} if section else {"section": "0"}))


def _link(site: str, article: str, **query: str) -> str:
    script = site_of(site)
    if not script or not article:
        return ""
    return f"{script}?{urlencode({'title': article.replace(' ', '_'), **query})}"

"""The worklist as wikitext, for an editor to paste on a wiki."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tamis.formats.wiki.languages import language_of

_UNLINKABLE = re.compile(r"[#<>\[\]|{}\x00-\x1f\x7f]|~~~|%[\da-fA-F]{2}|&[#\w]+;|^[:/.]")


class WorklistEntry(NamedTuple):
    article: str
    section: str
    sentence: str
    chance: float | None
    """From 0 to 1; None where no model has scored the sentence."""


def citation_needed_template(language: str) -> str:
    """Such as "{{Citation needed}}"; empty where the wiki's template is not known."""
    name = language_of(language).template
    return f"{{{{{name}}}}}" if name else ""


def worklist_table(
    entries: Iterable[WorklistEntry],
    template: str,
    headings: Iterable[str] = ("Article", "Section", "Sentence", "Chance", "Template"),
) -> Iterator[str]:
    """The table in pieces to be joined or streamed. `template` is shown, never called."""
    template = template.strip()
    if template and not template.startswith("{{"):
        template = f"{{{{{template}}}}}"
    to_paste = f"<code>{_as_text(template)}</code>" if template else ""
    yield '{| class="wikitable sortable"\n' + "".join(f"! {_as_text(h)}\n" for h in headings)
    for article, section, sentence, chance in entries:
        cells = (
            _link(article, "", article),
            _link(article, section, section) if section else "",
            _as_text(sentence),
            "" if chance is None else _percent(chance),
            to_paste,
        )
        yield "|-\n" + "".join(f"| {cell}\n" for cell in cells)
    yield "|}\n"


def _percent(chance: float) -> str:
    """No model is certain. The sort value keeps a figure in words in its place."""
    if chance < 0.01:
        return 'data-sort-value="0%" | under 1%'
    return 'data-sort-value="100%" | over 99%' if chance > 0.99 else f"{chance:.0%}"


def _as_text(text: str) -> str:
    text = " ".join(text.split())
    return f"<nowiki>{html.escape(text, quote=False)}</nowiki>" if text else ""


def _link(article: str, section: str, label: str) -> str:
    article = article.strip()
    if not article or _UNLINKABLE.search(article) or _UNLINKABLE.search(section):
        return _as_text(label)
    # The leading colon keeps "Category:…" or "File:…" a plain link.
    return f"[[:{article}{'#' if section else ''}{section}|{_as_text(label)}]]"

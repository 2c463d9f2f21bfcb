"""An article as dumps and live wikis give it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wiki:
    language: str
    site: str = ""
    """The address of its index.php, where known."""
    file_namespace: str = "File"
    category_namespace: str = "Category"


@dataclass(frozen=True)
class Page:
    wiki: Wiki
    title: str
    revision: str
    wikitext: str

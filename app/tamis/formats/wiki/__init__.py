"""Wikipedia articles in, sentences out; and the worklist back to the wiki."""

from tamis.formats.wiki.dump import save_dump
from tamis.formats.wiki.links import edit_link, read_link
from tamis.formats.wiki.live import Articles, fetch_articles
from tamis.formats.wiki.pages import Page, Wiki
from tamis.formats.wiki.readers import read_dump, read_wikitext
from tamis.formats.wiki.worklist import WorklistEntry, citation_needed_template, worklist_table

__all__ = [
    "Articles",
    "Page",
    "Wiki",
    "WorklistEntry",
    "citation_needed_template",
    "edit_link",
    "fetch_articles",
    "read_dump",
    "read_link",
    "read_wikitext",
    "save_dump",
    "worklist_table",
]

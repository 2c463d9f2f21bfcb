"""Where a sentence stands. Its context comes from a file, so it may hold anything."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tamis.formats.label_cells import decoded
from tamis.formats.wiki.links import edit_link, read_link


class Neighbour(NamedTuple):
    text: str
    has_footnote: bool


@dataclass(frozen=True)
class Surroundings:
    context: dict[str, Any]

    def _text(self, name: str) -> str:
        return str(self.context.get(name, "")).strip()

    @property
    def article(self) -> str:
        return self._text("article")

    @property
    def section(self) -> str:
        return self._text("section")

    @property
    def site(self) -> str:
        return self._text("site")

    @property
    def read_link(self) -> str:
        return read_link(self.site, self.article, self.section)

    @property
    def edit_link(self) -> str:
        return edit_link(self.site, self.article, self.section)

    @property
    def before(self) -> list[Neighbour]:
        return self._neighbours("before", "previous")

    @property
    def after(self) -> list[Neighbour]:
        return self._neighbours("after", "next")

    def _neighbours(self, run: str, nearest: str) -> list[Neighbour]:
        """A citation-needed tag is not passed on: each sentence is judged on its own words."""
        listed = decoded(self.context.get(run))
        found = []
        for entry in listed if isinstance(listed, list) else ():
            match entry:
                case [str(text), footnote]:
                    found.append(Neighbour(text, footnote == "cited"))
        return found or ([Neighbour(text, False)] if (text := self._text(nearest)) else [])

"""The unsourced sentences: first those that editors picked out, then the model's ranking."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tamis.database.engine import reading
from tamis.formats.wiki.worklist import citation_needed_template
from tamis.pools.models import EVER_LABELLED, Item, Source
from tamis.projects.models import Project
from tamis.rounds.suggestions import Suggestions
from tamis.workspaces import ranking
from tamis.workspaces.paragraphs import Surroundings

Part = Literal["all", "editors", "model"]

COLUMNS = (
    *("rank", "article", "section", "sentence", "listed_by", "chance", "already_tagged"),
    *("read_link", "edit_link", "id"),
)

_UNSOURCED = func.coalesce(Item.weak, 0) == 0
_AT_ONCE = 1000
_WIKIPEDIA = re.compile(r"https?://([a-z-]+)\.wikipedia\.org/")


class Sentence(NamedTuple):
    id: int
    external_id: str
    text: str
    place: Surroundings
    listed_by: Literal["editor", "import", "model"]
    chance: float | None
    """The model's, and only where nobody has answered."""

    @property
    def already_tagged(self) -> bool:
        return self.place.context.get("footnote") == "tagged"


@dataclass(frozen=True)
class Worklist:
    """It lists the project's first label."""

    project: Project
    suggestions: Suggestions | None

    @classmethod
    def of(cls, db: Session, project: Project) -> "Worklist":
        return cls(project, Suggestions.serving(db, project))

    def ids(self, part: Part) -> Iterator[int]:
        if part != "model" and self.project.settings.labels:
            yield from self._answered()
        if part != "editors" and self.suggestions:
            chances = self._chances(slice(None))
            yield from ranking.unlabelled(self.suggestions.ids, chances, 0, _UNSOURCED)

    def _answered(self) -> Iterator[int]:
        first = self.project.settings.labels[0]
        listed = select(Item.id).where(
            Item.project_id == self.project.id, EVER_LABELLED, Item.label == first, _UNSOURCED
        )
        listed = listed.order_by(Item.labelled_at, Item.id)
        # The first pages need only the head.
        for part in (listed.limit(_AT_ONCE), listed.offset(_AT_ONCE)):
            with reading() as db:
                ids = db.connection().scalars(part).all()
            yield from ids
            if len(ids) < _AT_ONCE:
                return

    def _chances(self, places: Any) -> Any:
        """Only the likeliest label's chance is stored. Of two labels, that gives the other's."""
        assert self.suggestions
        labels = self.suggestions.kind.task.labels
        listed = np.array([name == self.project.settings.labels[0] for name in labels])
        confidence = self.suggestions.confidence[places]
        otherwise = 1 - confidence if listed.tolist() in ([True, False], [False, True]) else -1
        return np.where(listed[self.suggestions.values[places]], confidence, otherwise)

    def sentences(self, ids: Sequence[int]) -> list[Sentence]:
        rows = ranking.items_in_order(ids, Item.external_id, Item.text, Item.context, Item.source)
        chances = [None] * len(rows)
        if self.suggestions and rows:
            places = self.suggestions.places(np.array([row.id for row in rows]))
            chances = self._chances(places).tolist()
        return [
            Sentence(
                id_,
                external_id,
                text,
                Surroundings(context or {}),
                "model" if source is None else "import" if source == Source.IMPORTED else "editor",
                chance if source is None else None,
            )
            for (id_, external_id, text, context, source), chance in zip(rows, chances, strict=True)
        ]

    def table(self) -> tuple[Sequence[str], Iterator[list[tuple[Any, ...]]]]:
        return COLUMNS, self._batches()

    def _batches(self) -> Iterator[list[tuple[Any, ...]]]:
        ids, done = self.ids("all"), 0
        while batch := list(islice(ids, _AT_ONCE)):
            sentences = self.sentences(batch)
            yield [_row(rank, sentence) for rank, sentence in enumerate(sentences, done + 1)]
            done += len(sentences)


def _row(rank: int, sentence: Sentence) -> tuple[Any, ...]:
    place = sentence.place
    return (
        *(rank, place.article, place.section, sentence.text, sentence.listed_by),
        None if sentence.chance is None else round(sentence.chance, 3),
        "yes" if sentence.already_tagged else "no",
        *(place.read_link, place.edit_link, sentence.external_id),
    )


def by_article(sentences: list[Sentence]) -> list[list[Sentence]]:
    """Articles come in the order of their best sentence."""
    articles: dict[tuple[str, str], list[Sentence]] = {}
    for sentence in sentences:
        articles.setdefault((sentence.place.site, sentence.place.article), []).append(sentence)
    return list(articles.values())


def template_for(project: Project, sentences: list[Sentence]) -> str:
    """The project's own, or else that of the Wikipedia that the sentences come from."""
    wikipedia = _WIKIPEDIA.match(sentences[0].place.site) if sentences else None
    language = wikipedia[1] if wikipedia else project.settings.language
    return project.settings.citation_template or citation_needed_template(language)

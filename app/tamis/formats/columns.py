"""Works out what each column of a file is for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tamis.formats.table import BadRow, Row

# A comment's score is its votes, and an essay's class is where it was written.
_LABELS_OF = {
    "class": "class category decision verdict classe clase categoria",
    "score": "score grade nota pontuacao puntuacio puntuacion",
    "spans": "entities spans",
}

# The best name comes first. English, then Portuguese, Catalan and Spanish, without accents.
_NAMES = {
    "text": "text texto testo comment_text comment essay essay_text full_text sentence tweet "
    "tweet_text message body content review review_text response post document paragraph "
    "texts comments essays sentences tweets messages reviews responses "
    "comentario comentari frase oracao oracio oracion sentenca redacao redaccio redaccion "
    "ensaio assaig ensayo mensagem missatge mensaje conteudo contingut contenido "
    "resposta respuesta textos comentarios comentaris frases 正文",
    "id": "id external_id item_id text_id comment_id essay_id sentence_id tweet_id message_id "
    "doc_id document_id uuid identifier identificador",
    "given": "given given_label old_label original_label noisy_label previous_label "
    "rotulo_original etiqueta_original",
    "label": "label labels gold_label rotulo etiqueta " + " ".join(_LABELS_OF.values()),
    "previous": "previous previous_sentence previous_text prev anterior frase_anterior",
    "next": "next next_sentence next_text seguinte seguent siguiente frase_seguinte "
    "frase_seguent frase_siguiente",
    "section": "section section_title heading secao seccao seccio seccion",
    "article": "article article_title page_title artigo articulo",
}

ROLES = tuple(_NAMES)
CONTEXT_ROLES = ("previous", "next", "section", "article")

SampleRows = Iterable[Row | BadRow | Mapping[str, Any]]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


_RANKED = {
    _key(name): (role, rank)
    for role, names in _NAMES.items()
    for rank, name in enumerate(names.split())
}


LABEL_COLUMNS = ("id", "text", "label", "source", "given", "suggestion")
ANSWER_COLUMNS = (
    *("id", "text", "label", "annotator", "action", "status"),
    *("purpose", "reason", "note", "time", "given"),
)
BAD_ROW_COLUMNS = ("line", "problem", "as read")


def is_answer_export(columns: Sequence[str]) -> bool:
    return tuple(columns[: len(ANSWER_COLUMNS)]) == ANSWER_COLUMNS


def is_export(columns: Sequence[str]) -> bool:
    """Whether these are the columns of a table that Tamis wrote."""
    starts = LABEL_COLUMNS, ANSWER_COLUMNS, BAD_ROW_COLUMNS
    return any(tuple(columns[: len(start)]) == start for start in starts)


def roles_by_name(columns: Sequence[str]) -> dict[str, str]:
    named = [(*found, column) for column in columns if (found := _RANKED.get(_key(column)))]
    roles: dict[str, str] = {}
    for role, _, column in sorted(named, key=lambda found: (found[1], found[2] != found[0])):
        roles.setdefault(role, column)
    return {role: roles[role] for role in ROLES if role in roles}


def guess_roles(
    columns: Sequence[str], sample_rows: SampleRows = (), kind: str | None = None
) -> dict[str, str]:
    """The column for each role that one can be found for. `text` may be missing."""
    unfit = {name for other, names in _LABELS_OF.items() if other != kind for name in names.split()}
    roles = roles_by_name([name for name in columns if not kind or _key(name) not in unfit])
    if len(columns) == 1 and roles.keys().isdisjoint(("id", "given", "label")):
        return {"text": columns[0]}
    # A `comment_id` or `document_id` that repeats names a parent, and would merge items.
    if "id" in roles and _key(roles["id"]) != "id":
        text = roles.get("text", "")
        pairs = {(str(row.get(roles["id"])), str(row.get(text))) for row in _cells(sample_rows)}
        if len(dict(pairs)) < len(pairs):
            del roles["id"]
    return roles


def suggest_text_column(columns: Sequence[str], sample_rows: SampleRows) -> str | None:
    """The column that reads most like prose. A guess for a person to confirm."""
    rows = _cells(sample_rows)

    def prose(column: str) -> int:
        texts = {cell for row in rows if isinstance(cell := row.get(column), str)}
        words = (word for text in texts for word in text[:2000].split() if "://" not in word)
        return sum(sum(map(str.isalpha, w)) for w in words if not any(map(str.isdigit, w)))

    best = max(columns, key=prose, default=None)
    return best if best is not None and prose(best) else None


def _cells(rows: SampleRows) -> list[Mapping[str, Any]]:
    return [r.cells if isinstance(r, Row) else r for r in rows if not isinstance(r, BadRow)]

"""PET's patterns, which turn a text into a cloze question, and the words that answer it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tamis.errors import TamisError
from tamis.learning.task import Task
from tamis.names import name_key, quoted

TEXT, MASK = "{x}", "[mask]"


class CitationPatterns(NamedTuple):
    needed: str
    not_needed: str
    patterns: tuple[str, ...]


# Catalan, Basque and Albanian are from Halitaj and Zubiaga (2025), spelled as published.
# The English ones are model-written after them.
CITATION_PATTERNS = {
    "ca": CitationPatterns(
        "amb",
        "sense",
        (
            "{x} Aquesta frase va [mask] citació.",
            "{x} Aquesta frase s'hauria d'escriure [mask] citació.",
            "{x} s'hauria d'escriure [mask] citar les fonts.",
            "{x} En un article de Viquipèdia, aquesta frase sería [mask] citació.",
            "Si {x} fós part de Viquipèdia, els editors requeririen que s'escrigués [mask] "
            "citació per a que fosi verificable.",
        ),
    ),
    "eu": CitationPatterns(
        "barne",
        "gabe",
        (
            "{x} Esaldi honetan erreferentzia [mask].",
            "{x} Esaldi hau erreferentzia [mask] idatzi beharko litzateke.",
            "{x} idaztean erreferentzia [mask].",
            "{x} Wikipediako artikulu batean, esaldi honetan erreferentzia [mask].",
            "{x} Wikipedian balego, egiaztagarritasuna mantentzeko editoreek gomendatuko lukete "
            "erreferentzia [mask] idaztea.",
        ),
    ),
    "sq": CitationPatterns(
        "me",
        "pa",
        (
            "{x} Kjo fjali duhet të jetë [mask] citim.",
            "{x} Kjo fjali duhet të shënohet [mask] citim.",
            "{x} Duhet të shënohet [mask] burim informacioni.",
            "{x} Në një artikull të Wikipedias, kjo fjali duhet të jetë [mask] citim.",
            "Nëse {x} do të ishte fjali e Wikipedias, editorët do të kërkonin të ishte [mask] "
            "citim për shkak të verifikueshmërise.",
        ),
    ),
    "en": CitationPatterns(
        "with",
        "without",
        (
            "{x} This sentence goes [mask] a citation.",
            "{x} This sentence should be written [mask] a citation.",
            "{x} should be written [mask] a reference to its sources.",
            "{x} In a Wikipedia article, this sentence would appear [mask] a citation.",
            "If {x} were part of Wikipedia, editors would ask for it to be written [mask] "
            "a citation, so that it can be verified.",
        ),
    ),
}

_ENGLISH_PATTERNS = ("{x} This text is [mask].", "{x} Category: [mask].")
_WORDLESS_PATTERNS = ("[mask]: {x}", "{x} ([mask])")


def check_pattern(pattern: str) -> str:
    if pattern.count(TEXT) != 1 or pattern.count(MASK) != 1:
        raise ValueError(f"{quoted(pattern)} must hold {TEXT} once and {MASK} once")
    return pattern


def _language(task: Task) -> str:
    return re.split("[-_]", task.language.lower())[0]


def _citation_patterns(task: Task) -> CitationPatterns | None:
    if task.preset != "citation" or len(task.labels) != 2:
        return None
    return CITATION_PATTERNS.get(_language(task), CITATION_PATTERNS["en"])


def patterns_for(task: Task, own: Sequence[str] = ()) -> tuple[str, ...]:
    """The admin's patterns, or else those that come with the task's preset and language."""
    if own:
        return tuple(own)
    if citation := _citation_patterns(task):
        return citation.patterns
    return _ENGLISH_PATTERNS if _language(task) == "en" else _WORDLESS_PATTERNS


def verbalizers_for(task: Task, own: Mapping[str, str]) -> dict[str, str]:
    """The word for each label, in the labels' order: the admin's, the preset's, or its name."""
    words = {label: label for label in task.labels}
    if citation := _citation_patterns(task):
        needed, not_needed = task.labels
        # The first label means "needed", unless the names plainly say the opposite.
        if name_key(not_needed) in ("cited", "needs citation"):
            needed, not_needed = not_needed, needed
        words |= {needed: citation.needed, not_needed: citation.not_needed}
    labels = {name_key(former): label for former, label in task.former_labels}
    labels |= {name_key(label): label for label in task.labels}
    for name, word in own.items():
        if name_key(name) not in labels:
            raise TamisError(
                f"The verbalizer {quoted(word)} is for {quoted(name)}, which is not one of this "
                f"project’s labels ({', '.join(task.labels)})."
            )
        words[labels[name_key(name)]] = word.strip()
    return words

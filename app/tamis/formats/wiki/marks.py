"""Characters that stand for markup while an article is cleaned.

They are Unicode noncharacters, and any that an article holds are removed first.
"""

import re

CITED = "\ufdd0"
TAGGED = "\ufdd1"
NOTE = "\ufdd2"
"""An explanatory note or a maintenance tag: placed like a footnote, but not a citation."""
HOLE = "\ufdd3"
"""Words that cannot be rendered. The sentence around them is dropped."""
SOUND = "\ufdd4"
"""A pronunciation, which a sentence can lose where it is an aside."""
AUTHOR = "\ufdd5"
"""An author and a year: a citation when alone in brackets, else part of the sentence."""
BLOCK = "\ufdd6"
"""A box, table or quotation, which ends the paragraph."""
GLUE = "\ufdd7"
"""A space inside a name or title, at which no sentence ends."""

FOOTNOTES = CITED + TAGGED + NOTE
ANY_MARK = re.compile("[\ufdd0-\ufdd7]")

_SYNTAX = re.compile(r"[\[\]{}|<>='*#:;!_]")


def literal(text: str) -> str:
    """Hide text from later steps as character references, which are decoded last."""
    return _SYNTAX.sub(lambda found: f"&#{ord(found[0])};", text)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def names(text: str) -> frozenset[str]:
    """A comma-separated list of template names or headings."""
    return frozenset(" ".join(name.split()) for name in text.split(",") if name.strip())

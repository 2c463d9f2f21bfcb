"""The words by which a text is found. Both databases index and match exactly these."""

import unicodedata

import regex

# Only accents go: in Indic scripts and kana, marks are part of the spelling.
_ACCENTS = regex.compile(
    r"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u00ad\ufe00-\ufe0f]+"
)
# Letters whose stroke or ligature Unicode does not take apart.
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}
_STROKED = regex.compile(f"[{''.join(_PLAIN)}]")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_RUN = regex.compile(f"[{_UNSPACED}]+")
_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+|\p{{So}}", regex.V1)
_LONGEST_WORD = 60
_MOST_TERMS = 32


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _STROKED.sub(lambda letter: _PLAIN[letter[0]], bare))


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def indexed_words(text: str) -> str:
    """Scripts written without spaces are found by their characters and pairs of them."""
    folded = _fold(text)
    words = [word[:_LONGEST_WORD] for word in _WORD.findall(folded)]
    for run in _RUN.findall(folded):
        words += [*run, *_pairs(run)]
    return " ".join(dict.fromkeys(words))


def search_terms(query: str) -> list[tuple[str, bool]]:
    """Each word that a text must have, and whether it need only begin one."""
    folded = _fold(query)
    terms = [
        (word[0][:_LONGEST_WORD], len(word[0]) > 2 and folded.startswith("*", word.end()))
        for word in _WORD.finditer(folded)
    ]
    terms += [(part, False) for run in _RUN.findall(folded) for part in _pairs(run) or [run]]
    return list(dict.fromkeys(terms))[:_MOST_TERMS]

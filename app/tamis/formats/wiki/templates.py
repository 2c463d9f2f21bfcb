"""What a template leaves in a sentence: words, a mark or nothing."""

import re
from collections.abc import Callable
from functools import lru_cache

from babel import Locale, UnknownLocaleError

from tamis.formats.wiki import quantities
from tamis.formats.wiki.languages import Language
from tamis.formats.wiki.marks import AUTHOR, BLOCK, CITED, HOLE, NOTE, SOUND, TAGGED, literal, names
from tamis.formats.wiki.quantities import Arguments, positional
from tamis.formats.wiki.sentences import split_sentences

Renderer = Callable[[Arguments, str], str | None]

_NOTES = names(
    """efn, efn-la, efn-ua, efn-lr, efn-ur, efn-lg, notetag, note, ref, ref label, note label, rp,
    nota, oharra, clarify, clarification needed, when, who, whom, which, where, why, how, by whom,
    according to whom, vague, dubious, disputed inline, page needed, pn, full, year needed,
    full citation needed, better source, better source needed, failed verification, fv,
    not in citation, not in citation given, verify source, verification needed, dead link,
    unreliable source, verify credibility, original research inline, or, update inline,
    update after, specify, quantify, format ref, enllaç no actiu, esteka hautsia"""
)
_AUTHORS = names("harvnb, harvp, harvtxt, harvs, harvcolnb, harvcoltxt, harvsp")
_BLOCKS = re.compile(
    r"(?:infobox|infotaula|infokutia|use \w+ (?:dates|english)|pp-|col-|div col).*|.*infotaula.*"
    r"|main(?: article)?|see also|further(?: information)?|details|about|for|other uses|hatnote"
    r"|redirect\d?|distinguish|short description|clear(?: ?left| ?right)?|clr|-|toc ?\w*|reflist"
    r"|[cr]?quote|quotation|block ?quote|quote box|multiple image|citació|cita|aipu|ap|vt"
    r"|article principal|vegeu també|sakontzeko|nagusia|kryesor|(?:good|featured) article"
)
_SOUNDS = re.compile(r"ipac?(?:[- ].+)?|afi|respell|pronunciation|pron-\w+|audio(?:-ipa)?|àudio")
_LANGUAGE_LABEL = re.compile(r"lang-([a-z]{2,3})(?:-\w+)?")
_NOTE_GROUP = re.compile(
    r"(?i)(?:foot|end)?not[ea]s?\b.*|n|nb|n\.b\.|fn|a|(?:lower|upper)-\w+|oh\w*|shën\w*"
)
_DATE = re.compile(r"(?:\w+ (?:del? )?)?\d{4}")

_FIXED = {
    name: literal(text)
    for group, text in {
        "nbsp, spaces, space, thinsp, hair space, hsp, sp": " ",
        "ndash, en dash, --": "–",
        "mdash, em dash, mdashb": "—",
        "snd, snds, spnd, spaced ndash, spaced en dash, dash": " – ",
        "·, dot, middot": " · ",
        "'": "'",
        "'s": "'s",
        "' \", '\"": "'\"",
        "\" ', \"'": "\"'",
        '-"': '"',
        "=": "=",
        "!": "|",
        "\\": " / ",
        "eqm": "⇌",
        "anchor, anchors, àncora, shy, wbr, zwsp, defaultsort, ordena, displaytitle": "",
    }.items()
    for name in names(group)
}


def footnote_mark(group: str) -> str:
    """Footnotes in a group such as "note" explain; the others cite."""
    return NOTE if _NOTE_GROUP.fullmatch(group.strip(" \"'")) else CITED


def _last(arguments: Arguments, code: str) -> str | None:
    values = positional(arguments)
    return arguments.get("text") or (values[-1] if values else None)


def _first(arguments: Arguments, code: str) -> str | None:
    return arguments.get("1")


def _around(pattern: str) -> Renderer:
    return lambda arguments, code: pattern.format(arguments.get("1", "").strip()).strip()


def _foreign(arguments: Arguments, code: str) -> str | None:
    return arguments.get("text") or arguments.get("2")


def _japanese(arguments: Arguments, code: str) -> str | None:
    english, *rest = positional(arguments) or [""]
    if not english and len(rest) > 1:
        english = rest.pop(1)
    aside = ", ".join(filter(None, rest[:3]))
    return (f"{english} ({aside})" if aside else english) or None


def _interlanguage(arguments: Arguments, code: str) -> str | None:
    values = positional(arguments)
    # The template once took the language first.
    if len(values) > 1 and re.fullmatch("[a-z]{2,3}", values[0]):
        return arguments.get("lt") or (values[3] if len(values) == 4 else values[1])
    return arguments.get("lt") or arguments.get("1")


def _ship(prefix: str) -> Renderer:
    return lambda arguments, code: f"{prefix} {arguments['1']}" if "1" in arguments else None


def _century(arguments: Arguments, code: str) -> str | None:
    numeral, *rest = positional(arguments) or [""]
    if not re.fullmatch("[IVX]+", numeral.upper()):
        return None
    return f"segle {numeral.upper()}" + (" aC" if "-" in rest else "")


def _sic(arguments: Arguments, code: str) -> str:
    text = "".join(positional(arguments))
    return text if arguments.get("hide") else f"{text} {literal('[sic]')}"


_RENDERER_GROUPS: dict[str, Renderer] = {
    "convert, cvt, convertir": quantities.measure,
    "val": quantities.value,
    "frac, sfrac, fraction": quantities.fraction,
    "chem": quantities.formula,
    "as of, asof": quantities.as_of,
    "date": _first,
    """birth date, death date, birth date and age, death date and age, start date, end date,
    birth year, death year""": quantities.day,
    "formatnum, nts, nombre": lambda given, code: quantities.number(given.get("1", HOLE), code),
    "sup": lambda given, code: quantities.superscript(given.get("1", "")),
    "sub": lambda given, code: quantities.subscript(given.get("1", "")),
    "e": lambda given, code: "×10" + quantities.superscript(given.get("1", HOLE)),
    """nowrap, nobr, nobreak, small, smaller, big, large, larger, em, strong, nobold, noitalic, sc,
    smallcaps, small caps, versaleta, abbr, tooltip, mvar, var, math, code, mono, kbd, unicode,
    vanchor, visible anchor, nastaliq, nq, script/arabic, polytonic, not a typo, proper name,
    flag, keypress, key press""": _first,
    "transl, transliteration, resize, mida, color, script": _last,
    "lang, rtl-lang, wikt-lang": _foreign,
    "linktext": lambda given, code: "".join(positional(given)),
    "nihongo": _japanese,
    "ill, interlanguage link, interlanguage link multi": _interlanguage,
    "circa, c.": _around("c. {}"),
    "floruit, fl.": _around("fl. {}"),
    "angbr, angle bracket, vr": _around("⟨{}⟩"),
    "us$, usd": _around("US${}"),
    "segle": _century,
    "sic": _sic,
    **{prefix.lower(): _ship(prefix) for prefix in ("USS", "HMS", "SS", "MV", "RMS", "SMS")},
}
_RENDERERS = {name: how for group, how in _RENDERER_GROUPS.items() for name in names(group)}


def render_template(parts: list[str], language: Language) -> str:
    """`parts` are the name and the arguments, whose own markup is already rendered."""
    name, parts = _name_and_rest(parts)
    if name in _FIXED:
        return _FIXED[name]
    if name in language.citations:
        return CITED
    if name in _NOTES:
        return NOTE
    if name in _AUTHORS:
        return AUTHOR
    if _BLOCKS.fullmatch(name):
        return BLOCK
    if _SOUNDS.fullmatch(name):
        return SOUND
    arguments = _arguments(parts)
    if name in language.wrapping_tags:
        return _tag_each_sentence(arguments.get("text") or arguments.get("1", ""), language)
    if name in language.tags:
        return TAGGED
    if name == "refn" or (name == "#tag" and arguments.get("1", "").strip() == "ref"):
        return footnote_mark(arguments.get("group", ""))
    if name in _RENDERERS:
        text = _RENDERERS[name](arguments, language.code)
    elif name == "langx":
        text = _labelled(arguments.get("1", ""), _foreign(arguments, ""), language.code)
    elif label := _LANGUAGE_LABEL.fullmatch(name):
        text = _labelled(label[1], arguments.get("1"), language.code)
    else:
        return _unknown(parts, arguments)
    return HOLE if text is None else text


def _name_and_rest(parts: list[str]) -> tuple[str, list[str]]:
    name, colon, first = parts[0].partition(":")
    name = " ".join(name.replace("_", " ").lower().split()).rstrip("?")
    if colon and name in ("template", "plantilla", "txantiloi", "stampa") and ":" not in first:
        return _name_and_rest([first, *parts[1:]])
    return name, [first.strip(), *parts[1:]] if colon else parts[1:]


def _arguments(parts: list[str]) -> Arguments:
    arguments = {}
    place = 0
    for part in parts:
        key, equals, value = part.partition("=")
        if equals:
            arguments[key.strip()] = value.strip()
        else:
            place += 1
            arguments[str(place)] = part
    return arguments


def _unknown(parts: list[str], arguments: Arguments) -> str:
    if sum(part.rstrip(" ").endswith("\n") for part in parts) > 1 and "title" not in arguments:
        return BLOCK
    # Maintenance tags are many, but all are dated and hold no words of the article.
    if arguments.keys() & {"date", "data"} and arguments.keys() <= {"date", "data", "reason"}:
        return NOTE
    return HOLE


def _tag_each_sentence(text: str, language: Language) -> str:
    if _DATE.fullmatch(text.strip()):
        return TAGGED
    return f"{TAGGED} ".join(split_sentences(text, language)) + TAGGED


def _labelled(of: str, text: str | None, code: str) -> str | None:
    name = _language_name(of.strip(), code)
    return f"{name}: {text}" if name and text else text


@lru_cache(maxsize=1024)
def _language_name(of: str, code: str) -> str | None:
    try:
        return Locale.parse(code).languages.get(of)
    except (UnknownLocaleError, ValueError):
        return None

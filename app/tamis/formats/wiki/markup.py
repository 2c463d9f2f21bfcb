"""Replace an article's tags, templates and links with their words or with marks.

Each step is one pass over the text, so that broken markup costs no more than sound markup.
"""

import html
import re
from dataclasses import dataclass, field

from tamis.formats.wiki.languages import Language
from tamis.formats.wiki.marks import ANY_MARK, BLOCK, GLUE, HOLE, NOTE, literal
from tamis.formats.wiki.templates import footnote_mark, render_template

_MAX_DEPTH = 40

_OPAQUE = {
    **dict.fromkeys(["math", "chem", "ce", "hiero", "score", "maplink"], HOLE),
    **dict.fromkeys(["gallery", "imagemap", "timeline", "graph", "mapframe", "references"], BLOCK),
    **dict.fromkeys(["pre", "source", "syntaxhighlight", "poem", "inputbox"], BLOCK),
    **dict.fromkeys(["categorytree", "templatedata", "script", "style"], BLOCK),
    **dict.fromkeys(["includeonly", "templatestyles", "indicator", "section"], ""),
}
_OPENING = re.compile(rf"(?i)<!--|<(ref|nowiki|{'|'.join(_OPAQUE)})(?=[\s/>])([^<>]*)>")
_CLOSING = {name: re.compile(rf"(?i)</{name}\s*>") for name in ("ref", "nowiki", *_OPAQUE)}
_GROUP = re.compile(r"""(?i)\bgroup\s*=\s*("[^"]*"|'[^']*'|[^\s/]+)""")
_REST_OF_LINE = re.compile(r"[ \t]*\n")
_HTML_ATTRIBUTES = re.compile(r"<([a-zA-Z]+\d?) [\w-]+ ?=[^<>\n{}]*>")
_PLAIN_LINK = re.compile(r"\[\[([^\[\]{}\n]*)\]\]")
_WEB_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]++ *+([^\[\]\n]*+)\]")
_TOKEN = re.compile(r"(\{\{|\}\}|\[\[|\]\]|\|)")
_OTHER_WIKI = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*|simple")
_PICTURE = re.compile(r"(?i):.*\.(?:jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|pdf)$")
_INNER_STOP = re.compile(r"(?<=[.!?]) (?=\S)|(?<=[!?]'') $")


def flatten(wikitext: str, language: Language) -> str:
    """What remains is text, marks, line syntax, emphasis and HTML formatting."""
    text = ANY_MARK.sub("", wikitext).replace("\r\n", "\n").replace("\r", "\n")
    text = _HTML_ATTRIBUTES.sub(r"<\1>", _replace_tags(text))
    text = _PLAIN_LINK.sub(lambda link: _render_link(link[1].split("|"), language), text)
    text = _WEB_LINK.sub(_render_web_link, text)
    return _replace_nested(text, language)


def keep_together(name: str) -> str:
    return _INNER_STOP.sub(GLUE, name)


def _replace_tags(text: str) -> str:
    """Comments, and the tags whose content is not the article's prose."""
    pieces = []
    position = 0
    never_closed = set()
    while opening := _OPENING.search(text, position):
        pieces.append(text[position : opening.start()])
        position = opening.end()
        if not opening[1]:
            position = _after_comment(text, opening)
            continue
        name, attributes = opening[1].lower(), opening[2]
        content = ""
        if not attributes.endswith("/"):
            closing = None if name in never_closed else _CLOSING[name].search(text, position)
            if not closing:
                # Nothing tells where its content ends, so the rest of the line is given up.
                never_closed.add(name)
                pieces.append(HOLE)
                position = end if (end := text.find("\n", position)) >= 0 else len(text)
                continue
            content, position = text[position : closing.start()], closing.end()
        pieces.append(_render_tag(name, attributes, content))
    return "".join([*pieces, text[position:]])


def _after_comment(text: str, opening: re.Match[str]) -> int:
    end = text.find("-->", opening.end())
    if end < 0:
        return len(text)
    # A comment on a line of its own takes the line with it, and so splits no paragraph.
    alone = text.endswith("\n", 0, opening.start()) and _REST_OF_LINE.match(text, end + 3)
    return alone.end() if alone else end + 3


def _render_tag(name: str, attributes: str, content: str) -> str:
    if name == "ref":
        group = _GROUP.search(attributes)
        return footnote_mark(group[1] if group else "")
    if name == "nowiki":
        # The soft hyphen, removed later, keeps the markup on either side apart.
        return literal(re.sub(r"\s+", " ", html.unescape(content))) + "\xad"
    if name == "syntaxhighlight" and "inline" in attributes:
        return HOLE
    return _OPAQUE[name]


def _render_link(parts: list[str], language: Language) -> str:
    target = parts[0].strip()
    prefix, colon, _ = target.partition(":")
    if colon and prefix:
        if prefix.strip().lower() in language.media or _PICTURE.search(target[:300]):
            return _render_media(parts)
        if len(parts) == 1 and _OTHER_WIKI.fullmatch(prefix):
            return ""
    if len(parts) == 1:
        label = HOLE if "#" in target or target.startswith(":") else target.replace("_", " ")
    else:
        label = "&#124;".join(parts[1:]) or target.partition(" (")[0]
    return keep_together(label.replace("=", "&#61;"))


def _render_media(parts: list[str]) -> str:
    """A small picture with no frame stands in the line, for a letter or a symbol."""
    sizes = [re.fullmatch(r"x?(\d{1,4}) ?px", part.strip()) for part in parts]
    return HOLE if any(size and int(size[1]) <= 40 for size in sizes) else "\xad"


def _render_web_link(link: re.Match[str]) -> str:
    if link[1]:
        return link[1].replace("=", "&#61;")
    # With no label it shows as a number: a footnote's look after punctuation, else a word.
    before = link.string[max(0, link.start() - 2) : link.start()].rstrip()
    return NOTE if before.endswith((".", ",", ";", '"')) else HOLE


@dataclass(slots=True)
class _Open:
    bracket: str
    parts: list[list[str]] = field(default_factory=lambda: [[]])

    def texts(self) -> list[str]:
        return ["".join(part) for part in self.parts]

    def as_typed(self) -> str:
        return self.bracket + "|".join(self.texts())


def _replace_nested(text: str, language: Language) -> str:
    """Templates and links, innermost first. Unmatched brackets stay as they were typed."""
    stack = [_Open("")]
    for token in _TOKEN.split(text):
        top = stack[-1]
        if token in ("{{", "[[") and len(stack) < _MAX_DEPTH:
            stack.append(_Open(token))
        elif token == "|" and top.bracket:
            top.parts.append([])
        elif token == "]]" and top.bracket == "[[":
            stack.pop()
            stack[-1].parts[-1].append(_render_link(top.texts(), language))
        elif token == "}}" and any(outer.bracket == "{{" for outer in stack):
            while (top := stack.pop()).bracket != "{{":
                stack[-1].parts[-1].append(top.as_typed())
            rendered = render_template(top.texts(), language)
            stack[-1].parts[-1].append(rendered.replace("=", "&#61;"))
        else:
            top.parts[-1].append(token)
    return "".join(unclosed.as_typed() for unclosed in stack)

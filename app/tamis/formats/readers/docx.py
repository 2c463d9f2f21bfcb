"""The text of a Word document."""

import zipfile
from xml.parsers import expat

from tamis.formats.limits import check_record
from tamis.formats.table import FormatError

BODY = "word/document.xml"

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tab stops, text that a tracked change removed, and the second copy of each text box.
_NOT_TEXT = {"pPr", "del", "moveFrom", "Fallback"}


def document_text(archive: zipfile.ZipFile) -> str:
    """Paragraphs, with an empty line between them."""
    body = _Body()
    parser = expat.ParserCreate()
    parser.StartElementHandler = body.start
    parser.EndElementHandler = body.end
    parser.CharacterDataHandler = body.characters
    parser.StartDoctypeDeclHandler = _refuse_entities
    try:
        with archive.open(BODY) as xml:
            while block := xml.read(1 << 20):
                parser.Parse(block)
                check_record(xml.tell() // 4, "The document’s markup")
            parser.Parse(b"", True)
    except (expat.ExpatError, LookupError):
        raise FormatError("It is not a Word document that can be read. Save it again.") from None
    return "\n\n".join(body.paragraphs)


def _refuse_entities(*declaration: object) -> None:
    raise expat.ExpatError


class _Body:
    def __init__(self) -> None:
        self.paragraphs: list[str] = []
        self._parts: list[str] = []
        self._hidden = 0
        self._in_text = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self._hidden += name in _NOT_TEXT
        if not self._hidden:
            self._in_text = name == "t"
            if name in _CHARACTERS:
                self._parts.append(_CHARACTERS[name])

    def end(self, tag: str) -> None:
        name = tag.rpartition(":")[2]
        self._in_text = False
        self._hidden -= name in _NOT_TEXT
        if name == "p" and not self._hidden:
            if (paragraph := "".join(self._parts)).strip():
                self.paragraphs.append(paragraph)
            self._parts = []

    def characters(self, text: str) -> None:
        if self._in_text:
            self._parts.append(text)

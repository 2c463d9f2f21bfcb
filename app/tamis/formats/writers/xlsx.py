"""Excel workbooks. The sheet's XML is written directly, which is many times faster."""

import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from tamis.formats.table import FormatError
from tamis.formats.write import Batches
from tamis.formats.writers.cells import as_text, chunks_of

MAX_ROWS = 1_048_575
_MAX_CELL = 32_767
_MAX_BYTES = 2_000_000_000

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
    'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="rId1" '
    f'Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets>'
    '<sheet name="Items" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{_PACKAGE}/relationships">'
    f'<Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>'
    f'<Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>',
    # Style 1 keeps a cell as text even after someone edits it.
    "xl/styles.xml": f'<styleSheet {_MAIN}><fonts count="1"><font><sz val="11"/>'
    '<name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/>'
    '</fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
    '<cellXfs count="2"><xf xfId="0"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}
_SHEET_START = (
    f'{_DECLARATION}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
    '</sheetViews><cols><col min="2" max="2" width="80" customWidth="1"/></cols><sheetData>'
)
_TEXT = '<c s="1" t="inlineStr"><is><t xml:space="preserve">'

# What XML cannot hold, and underscores that would read as the start of such an escape.
_CONTROLS = [*map(chr, range(9)), "\v", "\f", *map(chr, range(14, 32)), "\ufffe", "\uffff"]
_NEEDS_ESCAPE = re.compile(f"[{''.join(_CONTROLS)}]|_(?=x[0-9a-fA-F]{{4}})")


def write(columns: Sequence[str], batches: Batches, notes: list[str]) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, xml in _PARTS.items():
                archive.writestr(name, _DECLARATION + xml)
            with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
                size, count = sheet.write(_SHEET_START.encode()), -1
                for batch in chain([[columns]], batches):
                    block = _rows(columns, batch, count + 2).encode()
                    size, count = size + len(block), count + len(batch)
                    if count > MAX_ROWS or size > _MAX_BYTES:
                        raise FormatError(
                            f"An Excel sheet holds at most {MAX_ROWS:,} rows and 2 GB. "
                            "Export as CSV, JSONL or Parquet."
                        )
                    sheet.write(block)
                sheet.write(b"</sheetData></worksheet>")
        yield from chunks_of(file)


def _rows(columns: Sequence[str], batch: Sequence[Sequence[Any]], first: int) -> str:
    by_column = zip(columns, zip(*batch, strict=True), strict=True)
    cells = [_cells(name, values, batch) for name, values in by_column]
    rows = enumerate(map("".join, zip(*cells, strict=True)), first)
    return "".join([f'<row r="{number}">{row}</row>' for number, row in rows])


def _cells(name: str, values: Sequence[Any], batch: Sequence[Sequence[Any]]) -> list[str]:
    texts = [v if type(v) is str else "" if v is None else as_text(v) for v in values]
    if max(map(len, texts)) > _MAX_CELL // 2:
        for text, row in zip(texts, batch, strict=True):
            if len(text.encode("utf-16-le")) > 2 * _MAX_CELL:
                raise FormatError(
                    f"The {name} of “{str(row[0])[:60]}” is longer than the {_MAX_CELL:,} "
                    "characters that an Excel cell holds. Export as CSV, JSONL or Parquet."
                )
    joined = "".join(texts)
    if "_x" in joined or any(control in joined for control in _CONTROLS):
        texts = [_NEEDS_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", text) for text in texts]
    if "&" in joined or "<" in joined or ">" in joined:
        texts = [t.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") for t in texts]
    if "\r" in joined:
        texts = [text.replace("\r", "&#13;") for text in texts]
    return [
        # Excel keeps 15 digits of a number.
        f"<c><v>{text}</v></c>"
        if type(value) in (int, float) and len(text) <= 15 and text != "null"
        else f"{_TEXT}{text}</t></is></c>"
        if text
        else "<c/>"
        for value, text in zip(values, texts, strict=True)
    ]

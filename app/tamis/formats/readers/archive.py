"""Zip files: a workbook, a document, a folder of essays, a zipped table or a doccano download."""

import io
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from tamis.formats.columns import is_export
from tamis.formats.limits import FileTooLarge, check_record, check_size
from tamis.formats.readers import conll, delimited, docx, json, xlsx
from tamis.formats.readers.dialect import find_dialect
from tamis.formats.readers.records import Records, records_table
from tamis.formats.readers.zipped import open_zip, reporting_damage, unpacked_size
from tamis.formats.table import BadRow, FormatError, ReadOptions, Row, Table
from tamis.formats.text import UNDECODABLE, Text, storable
from tamis.formats.tools.doccano import ANNOTATOR

# Folders, and what systems and editors leave in them.
_CLUTTER = re.compile(r"(^|/)($|__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    with open_zip(path, options) as archive:
        with reporting_damage():
            table = _table(path, name, archive, options)
        table.rows = _guarded(table.rows)
        yield table


def _guarded(rows: Records) -> Records:
    with reporting_damage():
        yield from rows


def _table(path: Path, name: str, archive: ZipFile, options: ReadOptions) -> Table:
    names = archive.namelist()
    if xlsx.WORKBOOK in names:
        return xlsx.table_of(path, archive, options)
    if docx.BODY in names:
        row = Row(1, {"id": storable(name), "text": docx.document_text(archive)})
        return Table("docx", ["id", "text"], iter([row]), unit="file")
    members = [m for m in archive.infolist() if not _CLUTTER.search(_name(m))]
    members.sort(key=lambda m: re.sub(r"\d+", lambda n: n[0].zfill(20), _name(m).casefold()))
    suffixes = set(map(_suffix, members))
    if suffixes == {".jsonl"}:
        return _json_lines(archive, members, options)
    if len(members) == 1 and suffixes <= {".csv", ".tsv", ".json", ".conll"}:
        text = Text(archive.open(members[0]), members[0].file_size, options)
        if suffixes <= {".csv", ".tsv"}:
            return delimited.table_of(text, find_dialect(text.head, options.delimiter))
        return json.table_of(text) if suffixes == {".json"} else conll.table_of(text)
    if suffixes.isdisjoint({".txt", ".docx"}):
        raise FormatError(
            "The file holds no .txt or .docx essays, and is not one table. "
            "Save a table as CSV or xlsx, and import each one by itself."
        )
    return _Essays(archive, members, options).table()


def _name(member: ZipInfo) -> str:
    return unicodedata.normalize("NFC", member.filename.replace("\\", "/"))


def _suffix(member: ZipInfo) -> str:
    return PurePosixPath(member.filename).suffix.lower()


def _json_lines(archive: ZipFile, members: list[ZipInfo], options: ReadOptions) -> Table:
    """doccano writes all.jsonl, or a file for each user, in which every record has an id."""
    texts: list[Text] = []

    def records(by_doccano: bool) -> Records:
        for member in members:
            user = PurePosixPath(_name(member)).stem
            with archive.open(member) as file:
                texts[:] = [Text(file, member.file_size, options)]
                for row in json.records_of(texts[0])[1] if member.file_size else ():
                    if isinstance(row, BadRow):
                        row = row._replace(problem=f"In {_name(member)}: {row.problem}")
                    elif by_doccano:
                        row.cells[ANNOTATOR] = "" if user == "all" else user
                    yield row

    plain = records_table("jsonl", records(by_doccano=False), "line")
    first = next((row.cells for row in plain.rows if isinstance(row, Row)), {})
    # Its older records have no mark of their own, so only its usual file names tell.
    usual = any(_name(member) in ("all.jsonl", "admin.jsonl") for member in members)
    older = usual and isinstance(first.get("label"), list)
    tool = "doccano" if plain.format == "doccano" or older else None
    tool = None if is_export(list(first)) else tool
    table = records_table("jsonl", records(by_doccano=bool(tool)), "line", tool)
    table.share_read = lambda: texts[0].share_read() if len(members) == 1 else 0.5
    return table


class _Essays:
    def __init__(self, archive: ZipFile, members: list[ZipInfo], options: ReadOptions) -> None:
        self._archive, self._members, self._options = archive, members, options
        self._unpacked, self._done = unpacked_size(archive), 0

    def table(self) -> Table:
        count = len(self._members)
        return Table("essays", ["id", "text"], self._rows(), lambda: self._done / count, "file")

    def _rows(self) -> Records:
        common = posixpath.commonprefix([_name(member) for member in self._members])
        for self._done, member in enumerate(self._members, 1):  # noqa: B020
            name = _name(member)[common.rfind("/") + 1 :]
            try:
                yield Row(self._done, {"id": name, "text": self._text(member)})
            except FormatError as error:
                if isinstance(error, FileTooLarge):
                    raise
                yield BadRow(self._done, f"{name}: {error}", name)

    def _text(self, member: ZipInfo) -> str:
        if _suffix(member) not in (".txt", ".docx"):
            raise FormatError("It is not a .txt or .docx file. Convert it, or take it out.")
        check_record(member.file_size // 4, _name(member))
        with self._archive.open(member) as packed:
            file = io.BytesIO(packed.read(member.file_size))
        if _suffix(member) == ".docx":
            with open_zip(file, self._options) as document, reporting_damage():
                self._unpacked += unpacked_size(document)
                check_size(self._unpacked, self._options, unpacked=True)
                return docx.document_text(document)
        text = Text(file, member.file_size, self._options)
        essay = "".join(text.blocks())
        if UNDECODABLE in essay:
            raise FormatError(text.undecodable(0, "").problem)
        return essay.replace("\r\n", "\n").replace("\r", "\n").rstrip().lstrip("\n")

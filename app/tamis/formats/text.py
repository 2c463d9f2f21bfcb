"""Bytes as text that both databases can store."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import chardet

from tamis.formats.limits import MAX_RECORD, check_record
from tamis.formats.table import BadRow, FormatError, NotText, ReadOptions

UNDECODABLE = "\udfff"
"""Stands for bytes that the encoding does not have, until their row is reported."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Excel on a Mac still saves Mac Roman. Rarer encodings win on short files by chance.
_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_OPENING_FENCE = re.compile(r"```\w*(?=[\r\n])")
_CLOSING_FENCE = re.compile(r"(?<![^\r\n])```\s*\Z")
_BINARY = {"application/pdf": "a PDF", "image": "a picture", "audio": "sound", "video": "a video"}
_BLOCK = 1 << 17
_SAMPLE = 1 << 16
_SAMPLED_BLOCKS = 2048


def storable(value: Any) -> Any:
    """A JSON value with U+FFFD for each NUL and lone surrogate, so that offsets hold."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [storable(part) for part in value]
    if isinstance(value, dict):
        return {storable(key): storable(part) for key, part in value.items()}
    return value


def _mark_undecodable(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    try:
        return "\ufffd", codecs.lookup_error("surrogatepass")(error)[1]
    except UnicodeError:
        return UNDECODABLE, error.end


codecs.register_error("tamis.mark", _mark_undecodable)


def encoding_of(sample: bytes, options: ReadOptions) -> str:
    if options.encoding:
        try:
            b"\0\0\0\0".decode(options.encoding, "replace")
        except (LookupError, ValueError):
            raise FormatError(
                f"“{options.encoding}” is not an encoding. Try utf-8, utf-16 or windows-1252."
            ) from None
        return options.encoding
    found = chardet.detect(
        sample, encoding_era=_ERAS, prefer_superset=not sample.isascii(), compat_names=False
    )
    if not found["encoding"]:
        _refuse_binary(sample, str(found["mime_type"]))
    encoding = "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])
    # One stray byte would otherwise garble every accent of a UTF-8 file.
    if not encoding.startswith("utf") and _is_mostly_utf8(sample):
        raise FormatError(
            "The file mixes UTF-8 with another encoding. "
            "Pick utf-8 as its encoding to see which rows to repair."
        )
    return encoding


def _refuse_binary(sample: bytes, mime_type: str) -> None:
    """Control characters alone make a file of no known type, though it may well be text."""
    unknown = mime_type == "application/octet-stream"
    if unknown and sample.decode(errors="replace").count("\ufffd") <= len(sample) / 20:
        return
    what = _BINARY.get(mime_type) or _BINARY.get(mime_type.partition("/")[0])
    what = what or ("binary data, such as an old .xls or .doc" if unknown else mime_type)
    raise NotText(
        f"The file holds {what}, which Tamis cannot read. Save the texts as CSV, xlsx or JSONL."
    )


def _is_mostly_utf8(sample: bytes) -> bool:
    in_sequences = sum(map(len, re.findall(rb"[\xc2-\xf4][\x80-\xbf]+", sample)))
    return in_sequences > 6 * sample.decode(errors="replace").count("\ufffd") > 0


def _telling_sample(file: IO[bytes]) -> bytes:
    """The first stretch of the file that is not plain ASCII, which any encoding would fit."""
    first = block = file.read(_SAMPLE)
    for _ in range(0 if b"\0" in first else _SAMPLED_BLOCKS):
        if not block.isascii():
            # The first bytes tell a file's type.
            return (b"" if block is first else first[:64]) + block + file.read(_SAMPLE)
        if not (block := file.read(_SAMPLE)):
            break
    return first


class Text:
    """A seekable file as blocks of whole lines, with their line ends as they are."""

    def __init__(self, file: IO[bytes], size: int, options: ReadOptions) -> None:
        self.encoding = encoding_of(_telling_sample(file), options)
        self.damaged = False
        """Whether `UNDECODABLE` has turned up so far."""
        file.seek(0)
        self._file, self._size = file, size
        self._decoded = io.TextIOWrapper(file, self.encoding, "tamis.mark", newline="")
        self._fenced = False
        self.head = self._block().lstrip("\ufeff")

    def drop_fence(self) -> None:
        """A table that was copied from a chat or a web page may be inside a Markdown fence."""
        if opening := _OPENING_FENCE.match(self.head):
            self.head, self._fenced = _CLOSING_FENCE.sub("", self.head[opening.end() :]), True

    def _block(self) -> str:
        try:
            block = self._decoded.read(_BLOCK) + self._decoded.readline(MAX_RECORD)
        except UnicodeError:
            raise FormatError(f"The file is not {self.encoding}. Pick another encoding.") from None
        self.damaged = self.damaged or UNDECODABLE in block
        block = _CLOSING_FENCE.sub("", block) if self._fenced else block
        return block.replace("\0", "\ufffd")

    def blocks(self) -> Iterator[str]:
        """A block may end within a line only if that line is very long."""
        return chain([self.head], iter(self._block, ""))

    def line_blocks(self) -> Iterator[list[str]]:
        count = 0
        for block in self.blocks():
            if lines := split_lines(block):
                count += len(lines)
                check_record(len(lines[-1]) + 1, f"Line {count:,}")
                yield lines

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self.line_blocks())

    def share_read(self) -> float:
        return 1.0 if self._file.closed else self._file.tell() / max(self._size, 1)

    def undecodable(self, line: int, raw: str) -> BadRow:
        problem = (
            f"It has bytes that are not {self.encoding} text. "
            "Pick the file’s encoding, or save it as UTF-8."
        )
        return bad_row(line, problem, raw)


@contextmanager
def open_text(path: Path, options: ReadOptions) -> Iterator[Text]:
    with path.open("rb") as file:
        text = Text(file, path.stat().st_size, options)
        text.drop_fence()
        yield text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, only at CR and LF."""
    lines = text.splitlines(keepends=True)
    if any(other in text for other in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"):
        return io.StringIO(text, newline="").readlines()
    return lines


def bad_row(line: int, problem: str, raw: str) -> BadRow:
    return BadRow(line, problem, storable(raw.rstrip("\r\n")))

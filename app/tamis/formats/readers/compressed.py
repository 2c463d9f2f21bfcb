"""gzip and bzip2 files: a wiki dump, or any other format packed whole."""

import bz2
import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tamis.formats.limits import check_size
from tamis.formats.read import open_table
from tamis.formats.table import FormatError, ReadOptions, Table
from tamis.formats.wiki.readers import read_dump

_GZIP = b"\x1f\x8b"
_PACKED = re.compile(rb"\x1f\x8b|BZh\d1AY&")
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|mediawiki)")
_EXTENSIONS = re.compile(r"(?i)(\.(gz|bz2))+$")


@contextmanager
def read(path: Path, name: str, options: ReadOptions) -> Iterator[Table]:
    inner_name = _EXTENSIONS.sub("", name.strip())
    with path.open("rb") as file:
        start = file.read(8)
    if not _PACKED.match(start):  # A browser may unpack a download and keep its name.
        with open_table(path, inner_name, options) as table:
            yield table
        return
    chunks = _unpacked(path, start.startswith(_GZIP), options)
    if inner_name.lower().endswith(".xml") or _XML.match(first := next(chunks, b"")):
        with read_dump(path, name, options) as table:
            yield table
        return
    if _PACKED.match(first):
        raise FormatError("The file is compressed twice. Unpack it once, and try again.")
    with tempfile.NamedTemporaryFile() as inner:
        inner.write(first)
        inner.writelines(chunks)
        inner.flush()
        with open_table(Path(inner.name), inner_name, options) as table:
            yield table


def _unpacked(path: Path, is_gzip: bool, options: ReadOptions) -> Iterator[bytes]:
    with gzip.open(path) if is_gzip else bz2.open(path) as stream:
        while True:
            try:
                chunk = stream.read(1 << 17)
            except (EOFError, OSError, zlib.error) as error:
                raise FormatError(
                    f"The file is damaged or truncated ({error}). Download it again."
                ) from None
            if not chunk:
                return
            check_size(stream.tell(), options, unpacked=True)
            yield chunk

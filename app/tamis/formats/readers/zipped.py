"""Opens zip files, which xlsx and docx files are too, within the size limit."""

import errno
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tamis.formats.limits import check_size
from tamis.formats.table import FormatError, ReadOptions

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


@contextmanager
def open_zip(file: Path | IO[bytes], options: ReadOptions) -> Iterator[zipfile.ZipFile]:
    """Python never unpacks a member past its stated size, so those sizes can be trusted."""
    with reporting_damage():
        try:
            # macOS writes names in UTF-8 without saying so.
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file)
    with archive:
        members = archive.infolist()
        check_size(unpacked_size(archive), options, unpacked=True)
        if any(member.flag_bits & 1 for member in members):
            raise FormatError("The file has a password. Save it again without one.")
        # The other methods unpack in steps of any size.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise FormatError("The zip uses an unusual compression. Zip it again with Deflate.")
        yield archive


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, ValueError, OSError) as error:
        if (
            isinstance(error, OSError) and error.errno != errno.EINVAL
        ):  # A seek to a nonsensical offset.
            raise
        raise FormatError(
            "The file is damaged, has a password, or is not what its name says. Save it again."
        ) from None

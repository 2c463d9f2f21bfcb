"""Replies that a browser saves as a file."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from tamis.formats.write import WRITERS, Batches, write_table


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def download(name: str, media_type: str, chunks: Iterator[bytes]) -> StreamingResponse:
    # The first chunk is made now, while a refusal can still be sent as one.
    first = list(islice(chunks, 1))
    return StreamingResponse(chain(first, chunks), media_type=media_type, headers=attachment(name))


def table_download(
    name: str, format: str, columns: Sequence[str], batches: Batches
) -> StreamingResponse:
    chunks = write_table(format, columns, batches, notes=[])
    writer = WRITERS[format]
    return download(name + writer.extension, writer.media_type, chunks)

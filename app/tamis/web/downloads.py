"""Replies that a browser saves as a file."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from tamis.config import config
from tamis.formats.write import WRITERS, Batches, save_table
from tamis.formats.writers.cells import chunks_of

NOTES_HEADER = "Tamis-Notes"

_LONGEST_NOTE = 500


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def download(name: str, media_type: str, chunks: Iterator[bytes]) -> StreamingResponse:
    # The first chunk is made now, while a refusal can still be sent as one.
    first = list(islice(chunks, 1))
    return StreamingResponse(chain(first, chunks), media_type=media_type, headers=attachment(name))


def table_download(
    name: str, format: str, columns: Sequence[str], batches: Batches
) -> StreamingResponse:
    """The file is finished first, so a fault is an error, and a broken transfer is seen as one."""
    with ExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile(dir=config().data_dir))
        notes = save_table(spool, format, columns, batches)
        size, closing = spool.tell(), stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with closing:
            yield from chunks_of(spool)

    writer = WRITERS[format]
    response = download(name + writer.extension, writer.media_type, chunks())
    response.headers["Content-Length"] = str(size)
    response.headers[NOTES_HEADER] = json.dumps([note[:_LONGEST_NOTE] for note in notes])
    return response

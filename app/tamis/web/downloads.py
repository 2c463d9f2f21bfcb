"""Replies that a browser saves as a file."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from typing import IO
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from tamis.config import config
from tamis.formats.write import Batches, save_table, write_table, writer_for
from tamis.formats.writers.cells import chunks_of
from tamis.web.apart import stream_apart

MakeTable = Callable[[], tuple[Sequence[str], Batches]]

NOTES_HEADER = "Tamis-Notes"

_LONGEST_NOTE = 500


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def download(name: str, media_type: str, chunks: Iterator[bytes]) -> StreamingResponse:
    # The first chunk is made now, while a refusal can still be sent as one.
    first = list(islice(chunks, 1))
    return StreamingResponse(chain(first, chunks), media_type=media_type, headers=attachment(name))


def finished_download(
    name: str, media_type: str, write: Callable[[IO[bytes]], object]
) -> StreamingResponse:
    """The file is finished first, so a fault is an error, and a broken transfer is seen as one."""
    with ExitStack() as stack:
        spool = stack.enter_context(tempfile.TemporaryFile(dir=config().data_dir))
        write(spool)
        size, opened = spool.tell(), stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with opened:
            yield from chunks_of(spool)

    response = download(name, media_type, chunks())
    response.headers["Content-Length"] = str(size)
    return response


def table_download(name: str, format: str, make: MakeTable, *, rows: int = 0) -> StreamingResponse:
    """`rows` is about how many the table may have."""
    writer = writer_for(format)
    notes: list[str] = []

    def write(file: IO[bytes]) -> None:
        if rows > writer.most_rows_in_place:
            notes.extend(_save_apart(file, format, make))
        else:
            notes.extend(save_table(file, format, *make()))

    response = finished_download(name + writer.extension, writer.media_type, write)
    response.headers[NOTES_HEADER] = json.dumps([note[:_LONGEST_NOTE] for note in notes])
    return response


def _save_apart(file: IO[bytes], format: str, make: MakeTable) -> list[str]:
    """Like `save_table`. `make` must be picklable."""
    with closing(stream_apart(partial(_chunks_then_notes, format, make))) as messages:
        while isinstance(message := next(messages), bytes):
            file.write(message)
    return message


def _chunks_then_notes(format: str, make: MakeTable) -> Iterator[bytes | list[str]]:
    notes: list[str] = []
    yield from map(bytes, write_table(format, *make(), notes))
    yield notes

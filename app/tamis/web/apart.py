"""Writes a large table in a process of its own, where it cannot slow anyone's answers."""

import multiprocessing
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection
from typing import IO

from tamis.errors import Unavailable
from tamis.features import load_models
from tamis.formats.write import Batches, write_table

MakeTable = Callable[[], tuple[Sequence[str], Batches]]


def save_apart(file: IO[bytes], format: str, make: MakeTable) -> list[str]:
    """Like `save_table`. `make` must be picklable."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with receiver:
        with sender:
            child = context.Process(target=_send, args=(sender, format, make), daemon=True)
            child.start()
        try:
            while isinstance(message := receiver.recv(), bytes):
                file.write(message)
        except EOFError:
            raise Unavailable("The export was stopped, perhaps for lack of memory.") from None
        finally:
            child.kill()
            child.join()
    if isinstance(message, Exception):
        raise message
    return message


def _send(sender: Connection, format: str, make: MakeTable) -> None:
    """Sends the file's chunks, and then its notes or what went wrong."""
    load_models()
    notes: list[str] = []
    try:
        for chunk in write_table(format, *make(), notes):
            sender.send(bytes(chunk))
        sender.send(notes)
    except Exception as error:
        sender.send(error)

"""Runs heavy work in a process of its own, where it cannot slow answers or keep memory."""

import multiprocessing
import threading
from collections.abc import Callable, Generator, Iterator
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tamis.errors import Unavailable
from tamis.features import load_models

Result = TypeVar("Result")

_PLACES = threading.Semaphore(2)


def stream_apart(work: Callable[[], Iterator[Any]]) -> Generator[Any, None, None]:
    """`work` and what it yields must be picklable, and None ends it."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with _PLACES, receiver:
        with sender:
            child = context.Process(target=_send, args=(sender, work), daemon=True)
            child.start()
        try:
            while (message := receiver.recv()) is not None:
                if isinstance(message, Exception):
                    raise message
                yield message
        except EOFError:
            raise Unavailable("The work was stopped, perhaps for lack of memory.") from None
        finally:
            child.kill()
            child.join()


def call_apart(work: Callable[[], Result]) -> Result:
    [result] = stream_apart(partial(_once, work))
    return result


def _once(work: Callable[[], Result]) -> Iterator[Result]:
    yield work()


def _send(sender: Connection, work: Callable[[], Iterator[Any]]) -> None:
    load_models()
    try:
        for message in work():
            sender.send(message)
        sender.send(None)
    except Exception as error:
        sender.send(error)

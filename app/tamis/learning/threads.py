"""Sparse products and checksums release the GIL but use one core, so they are shared out."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_MOST_THREADS = 4

_USABLE = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

_cores = ContextVar("cores", default=_USABLE or 1)


@contextmanager
def sparing_a_core() -> Iterator[None]:
    """Holds for the numeric libraries that are loaded already, too."""
    fewer = max(1, _cores.get() - 1)
    loaded = ThreadpoolController()
    greedy = [library["filepath"] for library in loaded.info() if library["num_threads"] > fewer]
    before = _cores.set(fewer)
    try:
        with loaded.select(filepath=greedy).limit(limits=fewer):
            yield
    finally:
        _cores.reset(before)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_on_one_core() -> AbstractContextManager[object]:
    """For work that `in_threads` shares out: BLAS's own threads spin after each product."""
    return _blas().limit(limits=1)


def bands(rows: int, most: int) -> list[slice]:
    """At most `most` runs of about equal height, which together cover the rows."""
    height = -(-rows // most)
    return [slice(start, start + height) for start in range(0, rows, height)]


def in_threads(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], *, per_core: int = 1
) -> list[Result]:
    """Work that waits for the disk wants several threads `per_core`."""
    count = min(per_core * min(_MOST_THREADS, _cores.get()), len(pieces))
    if count < 2:
        return [work(piece) for piece in pieces]
    with (
        blas_on_one_core(),
        ThreadPoolExecutor(count, initializer=_cores.set, initargs=(1,)) as threads,
    ):
        return list(threads.map(work, pieces))

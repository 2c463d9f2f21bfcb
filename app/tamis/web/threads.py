"""Where requests run. Python threads that contend do less than one that works in turn."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from sqlalchemy.orm import Session

from tamis.database.engine import writing

Result = TypeVar("Result")

_DOOR = ThreadPoolExecutor(2, "door")
_MOST_TOGETHER = 8


class _Turn(NamedTuple):
    work: Callable[[Session], Any]
    outcome: Future[Any]


class _Counter:
    """Serves one project's requests in order. Those that have had to wait share one commit."""

    def __init__(self, project_id: int) -> None:
        self._thread = ThreadPoolExecutor(1, f"project {project_id}")
        self._waiting: deque[_Turn] = deque()

    def submit(self, work: Callable[[Session], Any]) -> Future[Any]:
        self._waiting.append(turn := _Turn(work, Future()))
        self._thread.submit(self._serve_waiting)
        return turn.outcome

    def _serve_waiting(self) -> None:
        turns = [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_TOGETHER))]
        turns = [turn for turn in turns if turn.outcome.set_running_or_notify_cancel()]
        while turns:
            turns = _serve(turns)


def _serve(turns: list[_Turn]) -> list[_Turn]:
    """A turn that fails undoes the others, which are returned to be served again."""
    results = []
    try:
        with writing() as db:
            for turn in turns:
                result = turn.work(db)
                db.flush()
                db.expunge_all()  # Each request brings its own copy of the project.
                results.append(result)
    except Exception as error:
        # Where the commit itself failed, nobody knows what was stored.
        failed = turns[len(results) :][:1] or turns
        for turn in failed:
            turn.outcome.set_exception(error)
        return [turn for turn in turns if turn not in failed]
    for turn, result in zip(turns, results, strict=True):
        turn.outcome.set_result(result)
    return []


# A counter's thread ends once it is forgotten and has nothing left to do.
_counter = lru_cache(64)(_Counter)


async def at_the_door(work: Callable[[], Result]) -> Result:
    """For a brief read that waits for no lock."""
    return await asyncio.get_running_loop().run_in_executor(_DOOR, work)


async def in_turn(project_id: int, work: Callable[[Session], Result]) -> Result:
    """For brief work under a project's lock. It may run twice, and must not commit."""
    return await asyncio.wrap_future(_counter(project_id).submit(work))

"""Where requests run. Python threads that contend do less than one that works in turn."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

Result = TypeVar("Result")

_DOOR = ThreadPoolExecutor(2, "door")


@lru_cache(64)
def _counter(project_id: int) -> ThreadPoolExecutor:
    """Its thread ends once it is forgotten and has nothing left to do."""
    return ThreadPoolExecutor(1, f"project {project_id}")


async def at_the_door(work: Callable[[], Result]) -> Result:
    """For a brief read that waits for no lock."""
    return await asyncio.get_running_loop().run_in_executor(_DOOR, work)


async def in_turn(project_id: int, work: Callable[[], Result]) -> Result:
    """For brief work under a project's lock. It is served in order, and waiting costs nothing."""
    return await asyncio.get_running_loop().run_in_executor(_counter(project_id), work)

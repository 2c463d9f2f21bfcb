"""Where requests run. Python threads that contend do less than one that works in turn."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_DOOR = ThreadPoolExecutor(2, "door")
_COUNTERS = [ThreadPoolExecutor(1, f"counter {number}") for number in range(8)]


async def at_the_door(work: Callable[[], Result]) -> Result:
    """For a brief read that waits for no lock."""
    return await asyncio.get_running_loop().run_in_executor(_DOOR, work)


async def in_turn(project_id: int, work: Callable[[], Result]) -> Result:
    """For brief work under a project's lock. It is served in order, and waiting costs nothing."""
    counter = _COUNTERS[project_id % len(_COUNTERS)]
    return await asyncio.get_running_loop().run_in_executor(counter, work)

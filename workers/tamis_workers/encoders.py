"""Loads encoders on first use, so that a worker that needs none never imports torch."""

from functools import lru_cache

from tamis.learning.features.encoder import NO_ENCODER, Encoder
from tamis.learning.task import Task


def encoder_named(name: str, task: Task) -> Encoder | None:
    """Raises `TamisError` if it cannot be loaded."""
    return None if name == NO_ENCODER else _load(name, Task(task.kind, task.preset))


@lru_cache(maxsize=2)
def _load(name: str, task: Task) -> Encoder:
    from tamis_workers.neural.encoder import load_encoder

    return load_encoder(name, task)

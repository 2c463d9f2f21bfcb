from enum import StrEnum


class Queue(StrEnum):
    QUICK = "quick"
    """Rounds and predictions."""
    BULK = "bulk"
    """Imports and encoding, in slices of seconds."""
    DEEP = "deep"
    """Fine-tuning, tuning and simulation."""

from enum import StrEnum


class Queue(StrEnum):
    QUICK = "quick"
    """Quick models' rounds and predictions."""
    BULK = "bulk"
    """Imports and encoding, in slices of seconds, and deep models' predictions."""
    DEEP = "deep"
    """Fine-tuning, tuning and simulation."""

"""Tamis: label text with active learning."""

import os

# Both are read once, as their library loads. By default OpenBLAS's idle threads spin, which takes
# a core from answering, and Arrow keeps the memory that it has finished with.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

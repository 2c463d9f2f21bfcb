"""One safetensors file of features, written once and read through a memory map.

The file's name holds a checksum of its header, and the header one of each array.
"""

import json
import logging
import mmap
import os
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn
from zlib import crc32

import numpy as np
from safetensors.numpy import save

from tamis.errors import LostFeatures
from tamis.learning.features.extract import Features, Words
from tamis.learning.features.packed import PackedNgrams, packed
from tamis.learning.features.stacked import Stacked, stretches
from tamis.learning.task import Array, Rows

logger = logging.getLogger(__name__)

SUFFIX = ".safetensors"
LAYOUT = 2
"""Raise it whenever the same features would be stored another way."""

_TYPES = {"U8": "u1", "U16": "<u2", "I32": "<i4", "I64": "<i8", "F16": "<f2", "F32": "<f4"}
_HEADER_START = 8
_READ_ON_DEMAND = {"ngram_counts", "word_vectors"}
"""They are large, and a round needs few of them or none."""


class Shard:
    """Each array is checked when it is first read, and again if the file has been written to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, int] | None = None
        self.ids = self._array(self._map(), "ids").copy()

    def open(self) -> Features:
        """The file stays mapped for as long as any of these arrays lives."""
        file = self._map()
        with suppress(AttributeError, OSError):
            file.madvise(mmap.MADV_HUGEPAGE)  # Where a system has them, far fewer page faults.
        read = partial(self._array, file)
        arrays = {name: read(name) for name in self._layout.keys() - _READ_ON_DEMAND}
        ngrams = arrays["ngram_runs"], arrays["ngram_low_bits"]
        words = vectors = None
        if (sums := arrays.get("word_sums")) is not None:
            whole = np.array([0, len(sums)])
            vectors = Stacked(lambda _, rows: self._word_vectors(file, rows, sums), whole)
        if "word_starts" in arrays:
            words = Words(arrays["word_starts"], arrays["word_offsets"], vectors)
        return Features(
            self.ids,
            PackedNgrams(*ngrams, partial(read, "ngram_counts")),
            arrays["surface"],
            arrays["context"],
            arrays.get("embedding"),
            words,
            PackedNgrams(*ngrams),
        )

    def _map(self) -> mmap.mmap:
        try:
            with self.path.open("rb", buffering=0) as stream:
                status = os.fstat(stream.fileno())
                if not status.st_size:
                    self._remove("it is empty")
                file = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError:
            raise self._lost() from None  # Another process has removed it.
        if (stamp := (status.st_size, status.st_mtime_ns)) != self._stamp:
            self._read_header(file)
            self._stamp = stamp
        return file

    def _read_header(self, file: mmap.mmap) -> None:
        header = _header(file)
        if not self.path.name.endswith(_ending(header)):
            self._remove("its header is wrong")
        layout, start = json.loads(header), _HEADER_START + len(header)
        unchecked = json.loads(layout.pop("__metadata__")["checksums"])
        if len(file) != start + max(entry["data_offsets"][1] for entry in layout.values()):
            self._remove("its size is wrong")
        self._layout, self._data_start, self._unchecked = layout, start, unchecked

    def _array(self, file: mmap.mmap, name: str) -> Array:
        entry = self._layout[name]
        data = memoryview(file)[self._data_start :][slice(*entry["data_offsets"])]
        if (checksum := self._unchecked.get(name)) is not None:
            if crc32(data) != checksum:
                self._remove(f"the checksum of “{name}” is wrong")
            self._unchecked.pop(name, None)
        return np.frombuffer(data, _TYPES[entry["dtype"]]).reshape(entry["shape"])

    def _word_vectors(self, file: mmap.mmap, rows: Rows, sums: Array) -> Array:
        """Checked row by row, so that the others can stay on disk."""
        vectors = self._array(file, "word_vectors")
        offset = self._data_start + self._layout["word_vectors"]["data_offsets"][0]
        starts = offset + rows * vectors.strides[0]
        with suppress(AttributeError, OSError):
            # Or the system would read megabytes around each text, and wait for each in turn.
            for start, stop in stretches(starts, starts + vectors.strides[0]):
                start -= start % mmap.PAGESIZE
                file.madvise(mmap.MADV_WILLNEED, start, stop - start)
        vectors = vectors[rows]
        if not np.array_equal(_row_sums(vectors), sums[rows]):
            self._remove("the sum of a word’s vector is wrong")
        return vectors

    def _remove(self, cause: str) -> NoReturn:
        logger.warning("Removed %s, whose items will be encoded again: %s.", self.path, cause)
        self.path.unlink(missing_ok=True)
        raise self._lost()

    def _lost(self) -> LostFeatures:
        return LostFeatures(f"The feature file {self.path} was lost. Start again to rebuild it.")


def write_shard(folder: Path, features: Features) -> None:
    (runs, low_bits, counts), words = packed(features.ngrams[:]), features.words
    named: dict[str, tuple[Any, type]] = {
        "ids": (features.ids, np.int64),
        "ngram_runs": (runs, np.int32),
        "ngram_low_bits": (low_bits, np.uint16),
        "ngram_counts": (counts, np.uint8),
        "surface": (features.surface, np.float32),
        "context": (features.context, np.float32),
        "embedding": (features.embedding, np.float16),
        "word_starts": (words and words.starts, np.int64),
        "word_offsets": (words and words.offsets, np.int32),
        "word_vectors": (words and words.vectors, np.float16),
    }
    arrays: dict[str, Array] = {
        name: np.ascontiguousarray(array[:], dtype)
        for name, (array, dtype) in named.items()
        if array is not None
    }
    if "word_vectors" in arrays:
        arrays["word_sums"] = _row_sums(arrays["word_vectors"])
    checksums = {
        name: crc32(arrays[name].ravel().data) for name in sorted(arrays.keys() - {"word_vectors"})
    }
    content = save(arrays, {"checksums": json.dumps(checksums)})
    draft = folder / f"{uuid.uuid4().hex}.draft"
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(folder / f"{features.ids[0]:012d}{_ending(_header(content))}")
    finally:
        draft.unlink(missing_ok=True)


def _row_sums(halves: Array) -> Array:
    return halves.view(np.uint16).sum(axis=1, dtype=np.uint16)


def _header(file: bytes | mmap.mmap) -> bytes:
    return file[_HEADER_START : _HEADER_START + int.from_bytes(file[:_HEADER_START], "little")]


def _ending(header: bytes) -> str:
    return f"-{crc32(header):08x}{SUFFIX}"

"""One safetensors file of features, written once and read through a memory map."""

import json
import mmap
import os
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy.sparse import csr_array

from tamis.learning.features.extract import Features, Words
from tamis.learning.features.ngrams import COLUMNS
from tamis.learning.task import Array

SUFFIX = ".safetensors"
_TYPES = {"U8": "u1", "I32": "<i4", "I64": "<i8", "F16": "<f2", "F32": "<f4"}


class DamagedShardError(Exception):
    pass


class Shard:
    def __init__(self, path: Path) -> None:
        """Reads the header and the ids only."""
        self.path = path
        try:
            with safe_open(path, "numpy") as file:
                self.ids: Array = file.get_tensor("ids")
        except SafetensorError as error:
            raise DamagedShardError(str(error)) from error
        with path.open("rb") as stream:
            header_size = int.from_bytes(stream.read(8), "little")
            self._layout = json.loads(stream.read(header_size))
        self._data_start = 8 + header_size
        self._verified = False

    def verify(self) -> None:
        if not self._verified and _name(self._arrays()) != self.path.name:
            raise DamagedShardError("its checksum is wrong")
        self._verified = True

    def open(self) -> Features:
        """The file stays mapped for as long as any of these arrays lives."""
        arrays = self._arrays()
        ngrams = csr_array(
            (arrays["ngram_counts"], arrays["ngram_columns"], arrays["ngram_starts"]),
            shape=(len(self.ids), COLUMNS),
        )
        words = None
        if "word_starts" in arrays:
            words = Words(arrays["word_starts"], arrays["word_offsets"], arrays.get("word_vectors"))
        return Features(
            self.ids, ngrams, arrays["surface"], arrays["context"], arrays.get("embedding"), words
        )

    def _arrays(self) -> dict[str, Array]:
        with self.path.open("rb") as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        with suppress(AttributeError, OSError):
            mapped.madvise(mmap.MADV_HUGEPAGE)  # Where a system has them, far fewer page faults.
        data = memoryview(mapped)[self._data_start :]
        return {
            name: np.frombuffer(
                data[slice(*entry["data_offsets"])], _TYPES[entry["dtype"]]
            ).reshape(entry["shape"])
            for name, entry in self._layout.items()
        }


def write_shard(folder: Path, features: Features) -> None:
    ngrams, words = features.ngrams[:], features.words
    named = {
        "ids": (features.ids, np.int64),
        "ngram_counts": (ngrams.data, np.uint8),
        "ngram_columns": (ngrams.indices, np.int32),
        "ngram_starts": (ngrams.indptr, np.int32),
        "surface": (features.surface, np.float32),
        "context": (features.context, np.float32),
        "embedding": (features.embedding, np.float16),
        "word_starts": (words and words.starts, np.int64),
        "word_offsets": (words and words.offsets, np.int32),
        "word_vectors": (words and words.vectors, np.float16),
    }
    arrays = {
        name: np.ascontiguousarray(array[:], dtype)
        for name, (array, dtype) in named.items()
        if array is not None
    }
    draft = folder / f"{uuid.uuid4().hex}.draft"
    try:
        with draft.open("wb") as stream:
            stream.write(save(arrays))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(folder / _name(arrays))
    finally:
        draft.unlink(missing_ok=True)


def _name(arrays: dict[str, Array]) -> str:
    """The first id and a checksum. Word vectors are left out: reading them all takes too long."""
    checksum = 0
    for name in sorted(arrays.keys() - {"word_vectors"}):
        checksum = zlib.crc32(f"{name}{arrays[name].shape}".encode(), checksum)
        checksum = zlib.crc32(arrays[name].ravel().data, checksum)
    return f"{arrays['ids'][0]:012d}-{checksum:08x}{SUFFIX}"

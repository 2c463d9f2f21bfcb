"""Costly results, kept on disk under a hash of the text and of all else that they depend on."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path


def digest(*parts: object) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


def model_identity(name: str) -> list[object]:
    """A folder may be filled with another model under the same name."""
    files = sorted(Path(name).glob("*.safetensors")) if Path(name).is_dir() else []
    return [name, *(file.stat().st_mtime_ns for file in files)]


class TextCache:
    def __init__(self, file: Path) -> None:
        self._file = file

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._file, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS v1 (key BLOB PRIMARY KEY, value BLOB)")
            yield database

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        with self._open() as database:
            query = "SELECT key, value FROM v1 WHERE key = ?"
            return dict(row for key in keys for row in database.execute(query, (key,)))

    def put(self, values: Mapping[bytes, bytes]) -> None:
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO v1 VALUES (?, ?)", values.items())

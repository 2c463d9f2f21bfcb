"""A whole installation in one zip file, which either database can restore.

manifest.json        the format, the schema's revisions, and the last id that each table gave out
tables/NAME.jsonl    the column names, then one array per row
files/…              the projects' folders
"""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
from sqlalchemy import Connection, DateTime, MetaData, Table, inspect, text

from tamis.config import config
from tamis.database.engine import engine, reading
from tamis.database.migrate import check_known, revisions_of, upgrade
from tamis.database.schema import Base
from tamis.errors import TamisError

FORMAT = 1

_MANIFEST = "manifest.json"
_SEARCH_INDEX = "item_words"
_BATCH_ROWS = 5000


def _portable_tables(connection: Connection) -> list[Table]:
    """As the database has them, whatever its revision. The search index is built again instead."""
    tables = MetaData()
    tables.reflect(
        connection, only=lambda name, _: not name.startswith(("alembic_", _SEARCH_INDEX))
    )
    return tables.sorted_tables


def write_backup(path: Path) -> None:
    """Reads one snapshot of the database, so people can go on working."""
    partial = path.with_name(f"{path.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _fill(archive)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _fill(archive: ZipFile) -> None:
    with engine().connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        if not (revisions := revisions_of(connection)):
            raise TamisError("There is no Tamis database here. Check TAMIS_DATA_DIR.")
        _add_files(archive)
        for table in _portable_tables(connection):
            rows = connection.execute(table.select().execution_options(yield_per=_BATCH_ROWS))
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                member.write(orjson.dumps(list(map(str, table.columns.keys()))) + b"\n")
                for batch in rows.partitions():
                    member.write(b"".join(_line(row) for row in batch))
    # Read last: the files may already mention ids that the snapshot does not hold.
    with reading() as db:
        last_ids = _last_ids(db.connection())
    manifest = {"format": FORMAT, "revisions": revisions, "last_ids": last_ids}
    archive.writestr(_MANIFEST, orjson.dumps(manifest))


def _line(row: Any) -> bytes:
    return orjson.dumps(tuple(row), option=orjson.OPT_NAIVE_UTC | orjson.OPT_APPEND_NEWLINE)


def _add_files(archive: ZipFile) -> None:
    root = config().data_dir / "projects"
    paths = [Path(folder, name) for folder, _, names in os.walk(root) for name in names]
    # Rounds first, since a replaced round's folder is soon removed.
    for path in sorted(paths, key=lambda path: "rounds" not in path.parts):
        with suppress(FileNotFoundError):
            archive.write(path, f"files/{path.relative_to(root).as_posix()}", compresslevel=0)


def _last_ids(connection: Connection) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        return dict(connection.execute(text("SELECT name, seq FROM sqlite_sequence")).all())
    sequences = (
        "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema"
    )
    rows = connection.execute(text(sequences))
    return {name.removesuffix("_id_seq"): last for name, last in rows if last}


def open_backup(path: Path) -> ZipFile:
    """Checks the whole file, before anything is touched."""
    try:
        archive = ZipFile(path)
        manifest = orjson.loads(archive.read(_MANIFEST))
        damaged = archive.testzip()
    except (BadZipFile, KeyError, ValueError, zlib.error) as error:
        raise TamisError(f"{path} is not a whole Tamis backup: {error}") from None
    if damaged:
        raise TamisError(f"{path} is damaged, at {damaged}. Use another backup.")
    if manifest["format"] > FORMAT:
        raise TamisError("This backup was written by a newer Tamis. Upgrade Tamis to open it.")
    check_known(manifest["revisions"], "This backup")
    return archive


def restore_tables(connection: Connection, archive: ZipFile) -> None:
    """Builds the backup's own schema, fills it, and migrates it, in the caller's transaction."""
    manifest = orjson.loads(archive.read(_MANIFEST))
    _drop_all(connection)
    for revision in manifest["revisions"]:
        upgrade(connection, revision)
    for table in _portable_tables(connection):
        rows = _rows(archive, table)
        while batch := list(islice(rows, _BATCH_ROWS)):
            connection.execute(table.insert(), batch)
        if table.autoincrement_column is not None:
            _continue_ids(connection, table.name, manifest["last_ids"].get(table.name, 0))
    upgrade(connection)


def _drop_all(connection: Connection) -> None:
    ours = [
        "alembic_version",
        _SEARCH_INDEX,
        *(table.name for table in Base.metadata.sorted_tables),
    ]
    present = inspect(connection).get_table_names()
    names = [name for name in reversed(ours) if name in present]
    if connection.dialect.name == "sqlite":
        for name in names:
            connection.execute(text(f"DROP TABLE {name}"))
    elif names:
        connection.execute(text(f"DROP TABLE {', '.join(names)} CASCADE"))


def _rows(archive: ZipFile, table: Table) -> Iterator[dict[str, Any]]:
    times = [column.name for column in table.columns if isinstance(column.type, DateTime)]
    with archive.open(f"tables/{table.name}.jsonl") as member:
        names = orjson.loads(member.readline())
        for line in member:
            row = dict(zip(names, orjson.loads(line), strict=True))
            for name in times:
                row[name] = row[name] and datetime.fromisoformat(row[name]).astimezone(UTC)
            yield row


def _continue_ids(connection: Connection, table: str, last_id: int) -> None:
    last_id = max(last_id, connection.scalar(text(f"SELECT max(id) FROM {table}")) or 0)
    values = {"table": table, "id": last_id}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :table"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:table, :id)"), values)
    elif last_id:
        connection.execute(text("SELECT setval(pg_get_serial_sequence(:table, 'id'), :id)"), values)


def unpack_files(archive: ZipFile, folder: Path) -> Path:
    """Returns the unpacked projects' folder, inside `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "files").mkdir(parents=True)
    archive.extractall(folder, [name for name in archive.namelist() if name.startswith("files/")])
    return folder / "files"

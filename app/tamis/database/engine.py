"""Connections and transactions. Importing this opens nothing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from typing import Any

# The SQLite of many Python builds has a race between writers and checkpoints.
from pysqlite3 import dbapi2 as sqlite
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import InvalidatePoolError
from sqlalchemy.orm import Session

from tamis.config import config
from tamis.errors import Unavailable

_PATIENCE_SECONDS = 30
_TRUSTED_SECONDS = 1
_ROWS_PER_INSERT = 250


def database_url() -> URL:
    if not (setting := config().database_url):
        return URL.create("sqlite", database=str(config().data_dir / "tamis.db"))
    url = make_url(setting)
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    return url


@cache
def engine() -> Engine:
    config().data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    url = database_url()
    if url.get_backend_name() != "sqlite":
        return _postgres_engine(url, pool_size=10)
    made = create_engine(url, module=sqlite, max_overflow=-1, pool_size=10, pool_use_lifo=True)
    event.listen(made, "connect", _configure_sqlite)
    event.listen(made, "begin", _begin_sqlite)
    return made


def _postgres_engine(url: URL, **options: Any) -> Engine:
    made = create_engine(url, pool_use_lifo=True, connect_args={"connect_timeout": 5}, **options)
    event.listen(made, "checkin", lambda _, record: record.info.update(used=time.monotonic()))
    event.listen(made, "checkout", partial(_ping_if_idle, made))
    return made


def _ping_if_idle(made: Engine, driver: Any, record: Any, _proxy: object) -> None:
    """Pinging a connection that has just worked would add a round trip to every request."""
    if "used" in record.info and time.monotonic() - record.info["used"] > _TRUSTED_SECONDS:
        try:
            made.dialect.do_ping(driver)
        except made.dialect.loaded_dbapi.Error as error:
            raise InvalidatePoolError from error


def _configure_sqlite(driver: Any, _record: object) -> None:
    driver.isolation_level = None
    driver.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        driver.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    driver: Any = connection.connection.driver_connection
    if not connection.get_execution_options().get("writes"):
        driver.execute("BEGIN")
        return
    # SQLite's own wait backs off to 100 ms, and so misses the gaps between an import's batches.
    driver.execute("PRAGMA busy_timeout = 1")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while not driver.in_transaction:
            try:
                driver.execute("BEGIN IMMEDIATE")
            except sqlite.OperationalError as error:
                if time.monotonic() > deadline or "locked" not in str(error):
                    raise Unavailable(f"The database cannot be written to: {error}.") from error
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")


@cache
def _writer(base: Engine) -> Engine:
    return base.execution_options(writes=True)


def reading() -> Session:
    """A session that never waits for a writer, and never commits."""
    return Session(engine(), autoflush=False)


@cache
def _glancer(base: Engine) -> Engine:
    if base.name == "sqlite":
        return base
    made = _postgres_engine(base.url, isolation_level="AUTOCOMMIT", skip_autocommit_rollback=True)
    event.listen(base, "engine_disposed", lambda _: made.dispose())
    return made


def glancing() -> Session:
    """For one query, without the two round trips that a transaction takes."""
    return Session(_glancer(engine()), autoflush=False)


@contextmanager
def writing() -> Iterator[Session]:
    """Commits on success. On SQLite it holds the one write lock from its first statement."""
    with Session(_writer(engine()), expire_on_commit=False) as db:
        yield db
        db.commit()


def refresh_statistics() -> None:
    """Postgres plans for a table as it last saw it, and may not look again for a minute."""
    if engine().name != "sqlite":
        with writing() as db:
            db.connection().exec_driver_sql("ANALYZE (SKIP_LOCKED) items, assignments, answers")


def copy_rows(db: Session, table: str, columns: Sequence[str], rows: Sequence[Any]) -> None:
    """The database's fastest bulk insert. Values go in as they are, past the column types."""
    connection = db.connection()
    names = ", ".join(columns)
    if connection.dialect.name == "sqlite":
        # An index in random order outgrows the default cache.
        connection.exec_driver_sql("PRAGMA cache_size = -32000")
        marks = f"({', '.join('?' * len(columns))})"
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            statement = f"INSERT INTO {table} ({names}) VALUES {', '.join([marks] * len(some))}"
            connection.exec_driver_sql(statement, tuple(chain.from_iterable(some)))
        return
    cursor: Any = connection.connection.cursor()
    with cursor, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)

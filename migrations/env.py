from typing import Any, Literal

from alembic import context
from sqlalchemy import BigInteger, Connection, TypeDecorator, func, select

from tamis.database.engine import writing
from tamis.database.schema import Base
from tamis.features import load_models
from tamis.pools.search import is_modelled

_MIGRATION_LOCK = 0x7A315


def render_item(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """Migrations name plain SQL types, so that they outlive the application's own."""
    if kind == "type" and isinstance(item, BigInteger):
        return "INTEGER"
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def run(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        # Several processes may start at once. On SQLite the write lock does the same.
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    context.configure(
        connection=connection,
        target_metadata=Base.metadata,
        render_item=render_item,
        include_name=is_modelled,
        transactional_ddl=True,
    )
    context.run_migrations()


load_models()

if given := context.config.attributes.get("connection"):
    run(given)
else:
    with writing() as db:
        run(db.connection())

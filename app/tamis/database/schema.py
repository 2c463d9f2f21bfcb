"""The base of every table, and column types that behave alike on both databases."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar

import orjson
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    DateTime,
    Dialect,
    Double,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    literal_column,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def now() -> datetime:
    return datetime.now(UTC)


def to_json(value: Any) -> str | None:
    return None if value is None else orjson.dumps(value).decode()


def spelt(constant: int | StrEnum) -> ColumnElement[Any]:
    """Not a parameter: only then can a database use a partial index, or keep a query's plan."""
    return literal_column(f"'{constant}'" if isinstance(constant, str) else str(constant))


class SafeText(TypeDecorator[str]):
    """Postgres refuses NUL, and both refuse lone surrogates. Replacing them keeps offsets."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)


class Json(TypeDecorator[Any]):
    """JSON kept as compact text, so that equal values compare and group equal everywhere."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return to_json(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        # SQLite numbers rows by itself only in a column declared INTEGER, which has 64 bits.
        int: BigInteger().with_variant(Integer, "sqlite"),
        float: Double,
        str: SafeText,
        datetime: UtcTime,
    }


Id = Annotated[int, mapped_column(primary_key=True)]
CreatedAt = Annotated[datetime, mapped_column(default=now)]

NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
"""For tables whose ids name files, or are held by browsers and workers."""

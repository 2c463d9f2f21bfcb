from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from tamis.database.schema import Base, CreatedAt, Id

IMPORTED = " imported "
"""Starts the key of a person known only from a file. No name's key starts with a space."""


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    is_admin: Mapped[bool] = mapped_column(default=False)
    """May create projects and manage accounts. A project's own admins are its members."""
    disabled: Mapped[bool] = mapped_column(default=False)
    language: Mapped[str | None]
    created_at: Mapped[CreatedAt]

    @property
    def imported(self) -> bool:
        return self.name_key.startswith(IMPORTED)


class Credential(Base):
    """A browser's session or an API token. Only the secret's hash is kept."""

    __tablename__ = "credentials"

    id: Mapped[Id]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    is_token: Mapped[bool]
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime | None]


class LinkPurpose(StrEnum):
    FIRST_ADMIN = "first admin"
    PASSWORD = "password"
    SIGN_IN = "sign in"
    INVITATION = "invitation"


class Link(Base):
    __tablename__ = "links"

    id: Mapped[Id]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    purpose: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    project_id: Mapped[int | None] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))
    role: Mapped[str | None]
    uses_left: Mapped[int] = mapped_column(default=1)
    expires_at: Mapped[datetime]


class SignInAttempt(Base):
    """One that failed, or is still being checked."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[Id]
    name_hash: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[CreatedAt] = mapped_column(index=True)

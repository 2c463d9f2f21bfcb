"""Sessions and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, or_, select
from sqlalchemy.orm import Session

from tamis.accounts.models import Credential, User
from tamis.database.schema import now

SESSION_LIFE = timedelta(days=30)

HOLDER = (
    select(User)
    .join(Credential)
    .where(
        Credential.secret_hash == bindparam("secret_hash"),
        Credential.is_token == bindparam("is_token"),
        or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now")),
        ~User.disabled,
    )
)


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """Secrets are random, so a fast hash protects them as well as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def csrf_token(session_secret: str) -> str:
    return digest(f"csrf:{session_secret}")


def start_session(db: Session, user: User) -> str:
    db.execute(delete(Credential).where(Credential.expires_at < now()))
    secret = new_secret()
    expiry = now() + SESSION_LIFE
    db.add(
        Credential(secret_hash=digest(secret), user_id=user.id, is_token=False, expires_at=expiry)
    )
    return secret


def end_session(db: Session, secret: str) -> None:
    db.execute(delete(Credential).where(Credential.secret_hash == digest(secret)))


def end_all_sessions(db: Session, user: User) -> None:
    db.execute(delete(Credential).where(Credential.user_id == user.id, ~Credential.is_token))


def issue_token(db: Session, user: User) -> str:
    secret = f"tamis_{new_secret()}"
    db.add(Credential(secret_hash=digest(secret), user_id=user.id, is_token=True))
    return secret


def tokens_of(db: Session, user: User) -> list[Credential]:
    mine = select(Credential).where(Credential.user_id == user.id, Credential.is_token)
    return list(db.scalars(mine.order_by(Credential.id)))


def revoke_token(db: Session, user: User, token_id: int) -> None:
    db.execute(delete(Credential).where(Credential.id == token_id, Credential.user_id == user.id))


def presented(secret: str, *, is_token: bool) -> dict[str, object]:
    """The parameters of `HOLDER`."""
    return {"secret_hash": digest(secret), "is_token": is_token, "now": now()}

"""What an admin of the installation does to other people's accounts."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tamis.accounts import links
from tamis.accounts.models import IMPORTED, Credential, Link, LinkPurpose, User
from tamis.errors import Conflict, NotFound


def accounts(db: Session) -> list[User]:
    real = ~User.name_key.startswith(IMPORTED)
    return list(db.scalars(select(User).where(real).order_by(User.disabled, User.name_key)))


def account(db: Session, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None or user.imported:
        raise NotFound("There is no such account.")
    return user


def password_path(db: Session, user: User) -> str:
    if user.disabled:
        raise Conflict("This account is disabled. Enable it first.")
    return links.personal_path(db, user, LinkPurpose.PASSWORD)


def set_disabled(db: Session, user: User, disabled: bool) -> None:
    """Their answers stay. Their sessions, tokens and links do not come back with the account."""
    if disabled:
        _keep_an_admin(db, user)
        db.execute(delete(Credential).where(Credential.user_id == user.id))
        db.execute(delete(Link).where(Link.user_id == user.id))
    user.disabled = disabled


def set_admin(db: Session, user: User, is_admin: bool) -> None:
    if not is_admin:
        _keep_an_admin(db, user)
    user.is_admin = is_admin


def _keep_an_admin(db: Session, leaving: User) -> None:
    # Locked, so that two admins cannot dismiss each other at once.
    admins = select(User.id).where(User.is_admin, ~User.disabled).order_by(User.id)
    if db.scalars(admins.with_for_update(key_share=True)).all() == [leaving.id]:
        raise Conflict("This installation needs an admin. Make someone else one first.")

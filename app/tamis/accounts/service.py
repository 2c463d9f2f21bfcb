"""Users and their passwords."""

from datetime import timedelta
from functools import cache
from threading import Lock

from pwdlib import PasswordHash
from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from tamis.accounts.credentials import digest, end_all_sessions, new_secret
from tamis.accounts.models import SignInAttempt, User
from tamis.database.schema import now
from tamis.errors import Conflict, NotFound, NotSignedIn, TamisError, Throttled
from tamis.names import name_key

SHORTEST_PASSWORD = 10

_ARGON2 = PasswordHash.recommended()
# A hash takes 64 MB and four threads, and a whole team may sign in at nine o'clock.
_HASHING = Lock()
_THROTTLE_WINDOW = timedelta(minutes=15)
# The wider limits stop spraying, yet one stranger cannot lock a colleague out.
_TRIES_PER_NAME_AND_ADDRESS, _TRIES_PER_NAME_OR_ADDRESS = 5, 50


def find_user(db: Session, name: str) -> User | None:
    return db.scalar(select(User).where(User.name_key == name_key(name)))


def user_named(db: Session, name: str) -> User:
    if user := find_user(db, name):
        return user
    raise NotFound(f"There is no user “{name}”.")


def add_user(db: Session, name: str, *, is_admin: bool = False) -> User:
    name = " ".join(name.split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise TamisError("A name needs 1 to 80 printable characters.")
    if find_user(db, name):
        raise Conflict("That name is taken. Choose another.")
    user = User(name=name, name_key=name_key(name), is_admin=is_admin)
    db.add(user)
    db.flush()
    return user


def hash_password(password: str) -> str:
    """Slow on purpose, so call it before the first statement of a transaction."""
    if len(password) < SHORTEST_PASSWORD:
        raise TamisError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    with _HASHING:
        return _ARGON2.hash(password)


def set_password(db: Session, user: User, password_hash: str) -> None:
    user.password_hash = password_hash
    end_all_sessions(db, user)


@cache
def _decoy_hash() -> str:
    return hash_password(new_secret())


def check_password(db: Session, name: str, password: str, address: str) -> User:
    """Commits the attempt first, so that parallel guesses count and no lock spans the hashing."""
    name_hash = digest(name_key(name))
    _throttle(db, name_hash, address)
    db.add(SignInAttempt(name_hash=name_hash, address=address))
    user = find_user(db, name)
    db.commit()
    # An unknown name takes as long as a known one.
    stored = (user and user.password_hash) or _decoy_hash()
    with _HASHING:
        matches = _ARGON2.verify(password, stored)
    if user is None or user.disabled or not matches:
        raise NotSignedIn("That name and password do not match an account. Check both.")
    db.execute(delete(SignInAttempt).filter_by(name_hash=name_hash, address=address))
    return user


def _throttle(db: Session, name_hash: str, address: str) -> None:
    db.execute(delete(SignInAttempt).where(SignInAttempt.created_at < now() - _THROTTLE_WINDOW))
    same_name, same_address = SignInAttempt.name_hash == name_hash, SignInAttempt.address == address
    recent = db.execute(select(same_name, same_address).where(or_(same_name, same_address))).all()
    if (
        sum(map(all, recent)) >= _TRIES_PER_NAME_AND_ADDRESS
        or len(recent) >= _TRIES_PER_NAME_OR_ADDRESS
    ):
        raise Throttled("Too many wrong passwords. Wait 15 minutes, then try again.")

"""Links that work a set number of times: first admin, password, sign-in and invitation."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from tamis.accounts.credentials import digest, new_secret
from tamis.accounts.models import Link, LinkPurpose, User
from tamis.database.schema import now
from tamis.errors import NotFound

LINK_LIFE = timedelta(days=7)

_SPENT = "This link has been used, has expired or was revoked. Ask an admin for a new one."


def _issue(db: Session, purpose: LinkPurpose, **fields: object) -> str:
    secret = new_secret()
    db.add(
        Link(secret_hash=digest(secret), purpose=purpose, expires_at=now() + LINK_LIFE, **fields)
    )
    return f"/welcome/{secret}"


def first_admin_path(db: Session) -> str | None:
    """A link for creating an admin, while there is none."""
    if has_admin(db):
        return None
    db.execute(delete(Link).where(Link.purpose == LinkPurpose.FIRST_ADMIN))
    return _issue(db, LinkPurpose.FIRST_ADMIN)


def personal_path(db: Session, user: User, purpose: LinkPurpose) -> str:
    """A link for setting a password or signing in. It replaces the user's earlier one."""
    db.execute(delete(Link).where(Link.user_id == user.id))
    return _issue(db, purpose, user_id=user.id)


def invitation_path(db: Session, project_id: int, role: str, people: int) -> str:
    return _issue(db, LinkPurpose.INVITATION, project_id=project_id, role=role, uses_left=people)


def open_invitations(db: Session, project_id: int) -> list[Link]:
    live = select(Link).where(
        Link.project_id == project_id, Link.uses_left > 0, Link.expires_at > now()
    )
    return list(db.scalars(live.order_by(Link.id)))


def revoke_invitation(db: Session, project_id: int, link_id: int) -> None:
    db.execute(delete(Link).where(Link.id == link_id, Link.project_id == project_id))


def revoke_invitations(db: Session, project_id: int) -> None:
    db.execute(delete(Link).where(Link.project_id == project_id))


def has_admin(db: Session) -> bool:
    return db.scalar(select(User.id).where(User.is_admin).limit(1)) is not None


def find(db: Session, secret: str) -> Link:
    link = db.scalar(select(Link).where(Link.secret_hash == digest(secret)))
    if link is None or link.uses_left < 1 or link.expires_at < now():
        raise NotFound(_SPENT)
    if link.purpose == LinkPurpose.FIRST_ADMIN and has_admin(db):
        raise NotFound(_SPENT)
    return link


def spend(db: Session, link: Link) -> None:
    use = update(Link).where(Link.id == link.id, Link.uses_left > 0)
    if db.scalar(use.values(uses_left=Link.uses_left - 1).returning(Link.id)) is None:
        raise NotFound(_SPENT)

"""Who belongs to a project."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.accounts.links import revoke_invitations
from tamis.accounts.models import User
from tamis.errors import Conflict, NotFound
from tamis.labelling.leases import release_all
from tamis.projects.locking import lock
from tamis.projects.models import Member, Role


def join(db: Session, project_id: int, user: User, role: Role) -> Member:
    """Someone who is already a member keeps their role."""
    member = db.get(Member, (project_id, user.id))
    if member is None:
        db.add(member := Member(project_id=project_id, user_id=user.id))
    member.role = member.role or role
    db.flush()
    return member


def members_of(db: Session, project_id: int) -> list[tuple[Member, User]]:
    everyone = select(Member, User).join(User).where(Member.project_id == project_id)
    return [(member, user) for member, user in db.execute(everyone.order_by(User.name_key))]


def member_of(db: Session, project_id: int, user_id: int) -> Member:
    """As they are now, whether or not they have been removed."""
    if member := db.get(Member, (project_id, user_id), populate_existing=True):
        return member
    raise NotFound("There is no such person in this project.")


def set_role(db: Session, project_id: int, user_id: int, role: Role | None) -> Member:
    """No role removes the person from the project. Their answers stay."""
    lock(db, project_id)
    member = member_of(db, project_id, user_id)
    if db.get_one(User, user_id).imported:
        raise Conflict("This person is known only from an imported file, and cannot sign in.")
    if role == member.role:
        return member
    if member.administers and not _has_other_admin(db, member):
        raise Conflict("A project needs an admin. Make someone else one first.")
    if role is None or member.administers:
        # They may hold a link that would let them straight back in.
        revoke_invitations(db, project_id)
    member.role = role
    release_all(db, member)
    return member


def _has_other_admin(db: Session, member: Member) -> bool:
    admins = select(User.id).join(Member).filter_by(project_id=member.project_id, role=Role.ADMIN)
    return db.scalar(admins.where(User.id != member.user_id, ~User.disabled).limit(1)) is not None

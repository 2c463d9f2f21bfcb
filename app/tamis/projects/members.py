"""Who belongs to a project."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.accounts.models import User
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

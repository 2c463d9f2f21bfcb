"""Creating projects and changing their settings."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from tamis.accounts.models import User
from tamis.errors import TamisError
from tamis.names import name_key
from tamis.pools import slices
from tamis.projects.locking import lock
from tamis.projects.members import join
from tamis.projects.models import Member, Project, Role
from tamis.projects.settings import Settings
from tamis.rounds import networks
from tamis.rounds.service import abandon_rounds, request_encoding, request_round
from tamis.team import rules


def checked_name(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= 200:
        raise TamisError("A project’s name needs 1 to 200 characters.")
    return name


def create(db: Session, creator: User, name: str, settings: Settings) -> Project:
    project = Project(name=checked_name(name), settings=settings)
    db.add(project)
    db.flush()
    join(db, project.id, creator, Role.ADMIN)
    return project


def projects_of(db: Session, user: User) -> list[tuple[Project, Member]]:
    mine = select(Project, Member).join(Member).where(Member.user_id == user.id)
    rows = db.execute(mine.where(Member.role.is_not(None)).order_by(Project.id.desc()))
    return [(project, member) for project, member in rows]


def other_projects(db: Session, user: User) -> list[Project]:
    """Those that an admin of the installation is not in, and could join."""
    mine = select(Member.project_id).where(Member.user_id == user.id, Member.role.is_not(None))
    # One that has no members at all is being deleted.
    others = select(Project).where(
        Project.id.not_in(mine), Project.id.in_(select(Member.project_id))
    )
    return list(db.scalars(others.order_by(Project.id)))


def change_settings(
    db: Session, project_id: int, changes: dict[str, Any], *, by_site_admin: bool = False
) -> Project:
    project = lock(db, project_id)
    before, after = project.settings, project.settings.changed(changes)
    if before.preset != after.preset:
        raise TamisError("A project’s preset cannot change. Start a new project.")
    if before.former_labels != after.former_labels:
        raise TamisError("Former names follow from renaming or merging labels. Do that instead.")
    if not by_site_admin:
        networks.refuse_folders(after.networks - before.networks)
    if before.strategy != after.strategy:
        networks.require_llm(db, project, after.strategy)
    if project.items:
        refuse_orphaning(before, after)
    project.settings = after
    if not project.items:
        return project
    if before.method != after.method:
        abandon_rounds(db, project)
    if rules.terms(before) != rules.terms(after):
        rules.apply(db, project)
    audit_end = project.audit_end
    if slices.audit_terms(before) != slices.audit_terms(after):
        slices.reserve_audit(db, project)
    if (before.encoder, before.language) != (after.encoder, after.language):
        request_encoding(db, project)
    elif (before.method, before.pace, before.labels, before.scale, audit_end) != (
        after.method,
        after.pace,
        after.labels,
        after.scale,
        project.audit_end,
    ):
        request_round(db, project)
    return project


def refuse_orphaning(before: Settings, after: Settings) -> None:
    """Stored values must stay valid."""
    if lost := set(before.labels) - set(after.labels) - after.former_labels.keys():
        raise TamisError(f"Items may carry “{min(lost)}”. Merge it into another label instead.")
    for name in after.labels:
        for former, now in after.former_labels.items():
            if name_key(former) == name_key(name) and now != name:
                raise TamisError(
                    f"Earlier answers of “{former}” count as “{now}”. Use another name."
                )
    for first in before.labels[:1] if before.preset == "citation" else ():
        if after.labels[0] != after.former_labels.get(first, first):
            raise TamisError(f"The worklist lists the first label, so “{first}” must stay first.")
    if before.traits != after.traits:
        raise TamisError("Traits cannot change once there are items. Start a new project.")
    old, new = before.scale, after.scale
    if old and not (new and new[0] <= old[0] and old[1] <= new[1]):
        raise TamisError("Once there are items, the scale can only grow.")

"""Sets one person's answers aside, and restores them. No answer is ever deleted."""

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from tamis.jobs.models import Job
from tamis.jobs.queues import Queue
from tamis.jobs.service import JobKind, active_jobs, enqueue
from tamis.labelling.leases import lock_for_labelling, release_all, set_state
from tamis.labelling.models import Assignment, State
from tamis.labelling.resolution import items_of, resolve_all
from tamis.projects.members import member_of
from tamis.projects.models import Member, Project
from tamis.rounds.service import request_round

SET_ASIDE = JobKind("set_aside", Queue.BULK, "Setting answers aside")
RESTORE = JobKind(SET_ASIDE.name, Queue.BULK, "Restoring answers")

ANSWERS_AT_ONCE = 500


def request(db: Session, project_id: int, user_id: int, *, aside: bool) -> Job | None:
    """Done at once for a few answers, and otherwise by the job that is returned."""
    project = lock_for_labelling(db, project_id)
    member = member_of(db, project_id, user_id)
    total = db.scalar(select(func.count()).select_from(_to_move(member, aside).subquery())) or 0
    if total < ANSWERS_AT_ONCE and not jobs_for(db, member):
        move_next(db, project, user_id, aside=aside, after=0)
        return None
    payload = {"user": user_id, "aside": aside, "total": total, "moved": 0, "after": 0}
    return enqueue(db, SET_ASIDE if aside else RESTORE, project_id, payload, lane="set aside")


def jobs_for(db: Session, member: Member) -> list[Job]:
    jobs = active_jobs(db, member.project_id)
    return [j for j in jobs if j.kind == SET_ASIDE.name and j.payload["user"] == member.user_id]


def _to_move(member: Member, aside: bool) -> Select[Assignment]:
    theirs = select(Assignment).filter_by(project_id=member.project_id, user_id=member.user_id)
    # As a list of others, the state cannot draw the database away from the person's index.
    others = set(State) - {State.ANSWERED if aside else State.SET_ASIDE}
    return theirs.where(Assignment.state.not_in(sorted(others)))


def move_next(
    db: Session, project: Project, user_id: int, *, aside: bool, after: int
) -> int | None:
    """Call it under the project's lock. Returns the answer to go on after, if any may be left."""
    member = member_of(db, project.id, user_id)
    member.set_aside = aside
    if aside:
        release_all(db, member)
    batch = _to_move(member, aside).where(Assignment.answer_id > after)
    assignments = db.scalars(batch.order_by(Assignment.answer_id).limit(ANSWERS_AT_ONCE)).all()
    items = {item.id: item for item in items_of(db, project, (a.item_id for a in assignments))}
    for assignment in assignments:
        set_state(
            assignment, items[assignment.item_id], State.SET_ASIDE if aside else State.ANSWERED
        )
    step = -len(assignments) if aside else len(assignments)
    project.answers += step
    member.answers += step
    resolve_all(db, project, list(items.values()))
    if len(assignments) == ANSWERS_AT_ONCE:
        return assignments[-1].answer_id
    request_round(db, project)
    return None

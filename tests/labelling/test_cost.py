"""A request reads the same few rows, however much has been done before it."""

import pytest
from sqlalchemy import func, insert, select, text, update

from tamis.database.engine import reading, writing
from tamis.labelling import answers, leases, picking
from tamis.labelling.models import Action
from tamis.labelling.outside import add_answers
from tamis.projects.models import DRAW_RANGE, Project
from tamis.rounds.models import QueueEntry
from tests.team.steps import acting, started

ROWS_READ = text(
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
    " WHERE relnamespace = 'public'::regnamespace"
)


def queue_up(project, item_ids):
    with writing() as db:
        entries = [{"rank": rank, "item_id": id_} for rank, id_ in enumerate(item_ids)]
        db.execute(insert(QueueEntry).values(project_id=project), entries)


@pytest.mark.parametrize("site", ["postgres"], indirect=True)
@pytest.mark.parametrize("source", ["queue", "audit", "random"])
def test_postgres_reads_few_rows_with_outdated_statistics(site, source):
    project = started(site, 3000)
    if source == "queue":
        queue_up(project, range(2500, 2600))
    with acting(project) as (db, locked, _):
        db.execute(text("ALTER TABLE items SET (autovacuum_enabled = off)"))
        db.execute(text("ANALYZE"))
        add_answers(db, locked, [(id_, "Ana", "ok") for id_ in range(1, 2000)])
        if source == "audit":
            db.execute(update(Project).values(audit_end=DRAW_RANGE // 2, audit_effort=1000))
            locked.settings = locked.settings.model_copy(update={"audit_share": 0.3})
    costs = []
    for _ in range(12):
        with acting(project) as (db, locked, member):
            before = db.scalar(ROWS_READ)
            [(assignment, _)] = leases.hand(db, locked, member.user_id).held
            answers.record(db, locked, member, assignment.id, answers.Reply(Action.ANSWER, "ok"))
            answers.recent(db, member)
            db.flush()
            costs.append(db.scalar(ROWS_READ) - before)
            assert assignment.purpose == ("audit" if source == "audit" else "train")
    assert 0 < max(costs) < 500


@pytest.mark.parametrize(("pace", "left"), [("continuous", 5), ("rounds", 12)])
def test_taken_items_leave_the_queue_unless_it_is_a_batch(site, monkeypatch, pace, left):
    monkeypatch.setattr(picking, "_TIDY_EVERY", 4)
    project = started(site, 20, pace=pace)
    queue_up(project, range(12, 0, -1))
    site.admin.act(site.admin.next(project), "skip")
    done = site.admin.label(project, lambda item: "ok", 9)
    assert [int(a["item"]["external_id"]) for a in done] == list(range(11, 2, -1))
    with reading() as db:
        assert db.scalar(select(func.count()).select_from(QueueEntry)) == left
    colleague = site.admin.invite(project, site.person("ana"))
    assert colleague.next(project)["item"]["external_id"] == "12"

import pytest
from sqlalchemy import select

from tamis.accounts.models import User
from tamis.database.engine import reading
from tamis.errors import Forbidden, NotFound
from tamis.labelling.answers import label_all_directly, label_directly
from tamis.labelling.outside import add_answers
from tamis.rounds.models import QueueEntry
from tests.team.steps import acting, check_books, concerns, labels, started


def test_a_direct_label_outranks_reads_and_ends_the_handing_out_until_undone(site):
    project = started(site, 1, overlap=3)
    ana, ben = site.member(project, "ana"), site.member(project, "ben")
    ana.answer(ana.next(project), "ok")
    late = ben.next(project)
    with acting(project) as (db, _, admin):
        decision = {"id": label_directly(db, admin, 1, "Toxic").id}
    assert ben.next(project) is None
    ben.answer(late, "ok")
    assert labels(project) == [("toxic", "adjudication")]
    check_books(project)
    site.admin.act(decision, "undo")
    assert labels(project) == [("ok", "agreement")]
    assert site.member(project, "cy").next(project)
    check_books(project)


def test_rounds_pass_over_items_labelled_directly_and_take_them_back_after_an_undo(sqlite_site):
    site = sqlite_site
    project = started(site, 6)
    site.admin.settle(project)

    def queued():
        site.admin.round(project)
        with reading() as db:
            return set(db.scalars(select(QueueEntry.item_id)))

    with acting(project) as (db, _, admin):
        first, *_ = [{"id": a.id} for a in label_all_directly(db, admin, [1, 2, 3, 2], "ok")]
    assert queued() == {4, 5, 6}
    site.admin.act(first, "undo")
    assert queued() == {1, 4, 5, 6}


def test_the_last_reviewer_to_speak_decides_and_others_may_not(sqlite_site):
    project, other = started(sqlite_site, 1), started(sqlite_site, 1)
    sqlite_site.member(project, "rita", "reviewer")
    sqlite_site.member(project, "ana")
    for name, value in [("admin", "ok"), ("rita", "toxic"), ("admin", "ok")]:
        with acting(project, name) as (db, _, member):
            label_directly(db, member, 1, value)
        assert labels(project) == [(value, "adjudication")]
    with pytest.raises(Forbidden), acting(project, "ana") as (db, _, member):
        label_directly(db, member, 1, "toxic")
    with pytest.raises(NotFound), acting(other) as (db, _, member):
        label_directly(db, member, 1, "toxic")


def test_outside_answers_resolve_count_and_stay_apart_from_real_accounts(site):
    project = started(site, 4, overlap=2)
    ana = site.member(project, "ana")
    answers = [(1, "ana", "ok"), (1, "bo", "ok"), (2, "ana", "ok"), (2, "bo", "toxic")]
    answers += [(3, "ana", "toxic"), (4, "bo", None)]
    for _ in range(2):
        with acting(project) as (db, locked, _):
            add_answers(db, locked, answers)
    assert labels(project) == [("ok", "agreement"), (None, None), ("toxic", "answer"), (None, None)]
    assert concerns() == {2: "disagreement"}
    assert site.admin.project(project)["answers"] == 5
    with acting(project) as (db, locked, _):
        add_answers(db, locked, [(2, "bo (imported)", None)])
        outsiders = db.scalars(select(User.name).where(User.disabled).order_by(User.id)).all()
    assert outsiders == ["ana (imported)", "bo (imported)"]
    assert concerns() == {}
    check_books(project)
    done = ana.label(project, lambda item: "ok")
    assert sorted(a["item"]["external_id"] for a in done) == ["2", "3", "4"]

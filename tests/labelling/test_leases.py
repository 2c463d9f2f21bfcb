import random
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from tamis.database.engine import reading, writing
from tamis.database.schema import now
from tamis.errors import Forbidden
from tamis.labelling import leases
from tamis.labelling.models import Answer, Assignment
from tamis.pools.models import Item
from tamis.projects.models import Member
from tests.comments import comments, true_label
from tests.team.steps import check_books


def loaded(site, count, **settings):
    project = site.admin.create(**settings)
    site.admin.load(project, comments(count))
    return project


def expire_leases():
    with writing() as db:
        db.execute(update(Assignment).values(expires_at=now() - timedelta(seconds=1)))


def reason(client, project):
    response = client.http.post(f"/api/v1/projects/{project}/next")
    assert response.status_code == 204
    return response.headers["Tamis-Reason"]


def stored_answers():
    with reading() as db:
        return [(a.action, a.value) for a in db.scalars(select(Answer).order_by(Answer.id))]


def test_next_repeats_the_open_assignment_and_ahead_leases_another(site):
    project = loaded(site, 5)
    first = site.admin.next(project)
    assert site.admin.next(project) == first
    ahead = site.admin.next(project, ahead=1)
    assert ahead["item"] != first["item"]
    assert site.admin.next(project) == first
    site.admin.answer(first, "ok")
    assert site.admin.next(project) == ahead


def test_every_item_is_handed_out_once_including_the_reserve_and_copies(site):
    project = site.admin.create()
    rows = comments(40) + [{"id": f"copy{n}", "text": "The same  TEXT"} for n in range(5)]
    site.admin.load(project, rows)
    done = site.admin.label(project, true_label)
    assert sorted(a["item"]["external_id"] for a in done) == sorted(row["id"] for row in rows)
    assert reason(site.admin, project) == "finished"


def test_the_reason_for_no_item_is_named(site):
    project = site.admin.create()
    job = site.admin.start_import(project, comments(1))
    assert reason(site.admin, project) == "preparing"
    site.admin.ended(job)
    site.member(project, "ana").next(project)
    assert reason(site.admin, project) == "held by others"


def test_an_expired_lease_passes_on_and_the_late_answer_is_kept(site):
    project = loaded(site, 1)
    ana = site.member(project, "ana")
    late = ana.next(project)
    expire_leases()
    assert site.admin.next(project)["item"] == late["item"]
    assert ana.next(project) is None
    ana.answer(late, "toxic")
    assert site.admin.export(project)[0]["label"] == "toxic"


def test_a_lapsed_assignment_comes_back_to_its_person_as_the_same_one(site):
    project = loaded(site, 1)
    ana = site.member(project, "ana")
    first = ana.next(project)
    expire_leases()
    site.admin.act(site.admin.next(project), "skip")
    assert ana.next(project) == first


def test_a_skipped_item_goes_to_others_but_never_back(site):
    project = loaded(site, 1)
    skipped = site.admin.next(project)
    site.admin.act(skipped, "skip")
    assert site.admin.next(project) is None
    assert site.member(project, "ana").next(project)["item"] == skipped["item"]
    assert site.admin.act(skipped, "undo")["state"] == "expired"


def test_sending_twice_stores_once_and_changes_are_new_rows(site):
    project = loaded(site, 3)
    assignment = site.admin.next(project)
    for value in ("ok", "ok", "toxic"):
        site.admin.answer(assignment, value)
    assert site.admin.project(project)["answers"] == 1
    site.admin.act(assignment, "undo")
    site.admin.act(assignment, "undo")
    assert stored_answers() == [("answer", "ok"), ("answer", "toxic"), ("undo", None)]
    assert site.admin.project(project)["answers"] == 0
    assert site.admin.next(project) == assignment
    assert {row["label"] for row in site.admin.export(project)} == {None}


def test_a_stale_revision_is_ignored(site):
    project = loaded(site, 1)
    assignment = site.admin.next(project)
    site.admin.answer(assignment, "ok", revision=0)
    site.admin.answer(assignment, "toxic", revision=5)
    site.admin.answer(assignment, "ok", revision=4)
    site.admin.act(assignment, "undo", revision=5)
    assert stored_answers() == [("answer", "ok"), ("answer", "toxic")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"value": "rude"}, "“rude” is not one of this project’s labels (ok, toxic)"),
        ({"value": None}, "is not one of"),
        ({"value": "ok", "rule": 2}, "There is no rule 2"),
        ({}, "value"),
    ],
)
def test_a_bad_answer_is_refused_and_the_assignment_stays_open(sqlite_site, body, cause):
    admin = sqlite_site.admin
    project = loaded(sqlite_site, 2, rules=["Be kind"])
    assignment = admin.next(project)
    response = admin.http.put(f"/api/v1/assignments/{assignment['id']}/answer", json=body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert admin.next(project) == assignment


def test_nobody_can_answer_or_open_a_colleagues_assignment(site):
    project = loaded(site, 2)
    theirs = site.member(project, "ana").next(project)["id"]
    http = site.admin.http
    assert http.put(f"/api/v1/assignments/{theirs}/answer", json={"value": "ok"}).status_code == 404
    assert http.get(f"/assignments/{theirs}/card").status_code == 404


def test_an_annotators_corrections_move_only_every_25_answers(site):
    project = site.admin.create("moderation")
    site.admin.load(project, comments(40, wrong_share=1))
    ana = site.member(project, "ana")

    def counter():
        tally = ana.http.post(f"/projects/{project}/cards").json()["tally"]
        return int(tally.partition("Your corrections</dt><dd>")[2].partition("<")[0])

    ana.label(project, true_label, 24)
    assert counter() == 0
    [last] = ana.label(project, true_label, 1)
    assert counter() == 25
    ana.act(last, "undo")
    ana.answer(last, "ok" if true_label(last["item"]) == "toxic" else "toxic")
    assert counter() == 25
    assert ana.project(project)["corrected"] is None
    assert site.admin.project(project)["corrected"] == 24


@pytest.mark.parametrize("seed", [1, 2])
def test_counts_and_overlap_hold_under_any_order_of_actions(site, seed):
    rng = random.Random(seed)
    project = loaded(site, 12, overlap=2)
    people = [site.member(project, name) for name in "abc"]
    seen = []
    for _ in range(90):
        person = rng.choice(people)
        if assignment := person.next(project, ahead=int(rng.random() < 0.2)):
            seen.append((person, assignment))
        person, assignment = rng.choice(seen[-4:])
        action = rng.choice(["answer", "answer", "skip", "flag", "undo"])
        if action == "answer":
            person.act(assignment, "undo")
            if person.next(project) == assignment:
                person.answer(assignment, "ok")
        else:
            person.act(assignment, action)
        if rng.random() < 0.05:
            expire_leases()
    with reading() as db:
        assignments = db.scalars(select(Assignment)).all()
        items = db.scalars(select(Item)).all()
    assert len({(a.item_id, a.user_id) for a in assignments}) == len(assignments)
    for item in items:
        assert item.claims == sum(a.claims_item for a in assignments if a.item_id == item.id) <= 2
    counts = site.admin.project(project)
    assert counts["answers"] == sum(a.state == "answered" for a in assignments) > 0
    check_books(project)


def test_an_assignment_hides_a_wikis_citation_needed_tag(sqlite_site):
    project = sqlite_site.admin.create("citation")
    sqlite_site.admin.load(project, [{"text": "A claim.", "section": "Life", "footnote": "tagged"}])
    assert sqlite_site.admin.next(project)["item"]["context"] == {"section": "Life"}


def test_someone_set_aside_while_their_request_waited_gets_nothing(site):
    project = loaded(site, 3)
    with writing() as db:
        member = db.get_one(Member, (project, 1))
        db.connection().execute(update(Member).values(set_aside=True))
        with pytest.raises(Forbidden, match="set aside"):
            leases.hand(db, leases.lock_for_labelling(db, project), member.user_id)


def test_the_screen_can_send_an_answer_with_its_call_for_cards(site):
    project = loaded(site, 9)

    def deal(**answer):
        return site.admin.http.post(f"/projects/{project}/cards", json=answer or None)

    first, *ahead = [card["id"] for card in deal().json()["cards"]]
    assert deal(id=first, value="unheard of").status_code == 422
    assert deal(id=first + 100, value="ok").status_code == 404
    assert stored_answers() == []
    news, again = (deal(id=first, value="ok", revision=7).json() for _ in range(2))
    assert news == again
    assert news["saved"] == {"id": first, "state": "answered", "revision": 7, "feedback": None}
    assert [card["id"] for card in news["cards"]] == [*ahead, max(ahead) + 1]
    assert f'data-id="{first}"' in news["history"]
    assert stored_answers() == [("answer", "ok")]
    check_books(project)

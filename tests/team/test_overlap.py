from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import event

from tamis.database.engine import engine
from tamis.team import rules
from tests.labelling.test_leases import expire_leases, reason
from tests.team.steps import answer_all, attach, check_books, concerns, labels, started


def test_people_who_start_together_share_an_item_only_up_to_the_overlap(site):
    project = started(site, 3, overlap=2)
    people = [site.member(project, name) for name in "abcdef"]
    with ThreadPoolExecutor(len(people)) as threads:
        handed = list(threads.map(lambda person: person.next(project), people))
    assert sorted(a["item"]["external_id"] for a in handed) == list("112233")
    assert reason(site.admin, project) == "held by others"
    check_books(project)


def test_a_second_read_that_is_given_up_reaches_someone_who_had_passed_it(site):
    project = started(site, 1, overlap=2)
    ana, ben, cy = (site.member(project, name) for name in ("ana", "ben", "cy"))
    ana.answer(ana.next(project), "ok")
    ben.next(project)
    assert reason(cy, project) == "held by others"
    assert reason(ana, project) == "finished"
    expire_leases()
    cy.act(cy.next(project), "skip")
    ben.answer(ben.next(project), "ok")
    assert labels(project) == [("ok", "agreement")]
    check_books(project)


def test_the_source_tells_agreement_from_a_majority(sqlite_site):
    project = started(sqlite_site, 2, overlap=3)
    attach(project, ana=["ok", "ok"], ben=["ok", "toxic"], cy=["ok", "toxic"])
    assert labels(project) == [("ok", "agreement"), ("toxic", "majority")]


def test_a_gap_gets_a_third_read_and_then_a_reviewer(site):
    project = started(site, 3, "essay", scale=[1, 6], overlap=2)
    attach(project, first=[3, 2, 1], second=[4, 5, 5])
    assert labels(project) == [(4, "median"), (None, None), (None, None)]
    assert concerns() == {2: "awaits a read", 3: "awaits a read"}
    assert len(answer_all(site.admin, project, [None, 4, 3])) == 2
    assert labels(project) == [(4, "median"), (4, "median"), (None, None)]
    assert concerns() == {3: "disagreement"}
    site.admin.change(project, adjacent_scores="lower")
    assert labels(project)[0] == (3, "median")
    check_books(project)


def test_a_change_of_overlap_reaches_items_already_read(site, monkeypatch):
    monkeypatch.setattr(rules, "ITEMS_AT_ONCE", 30)
    project = started(site, 100)
    attach(project, first=["ok"] * 100)
    assert site.admin.next(project) is None

    def reads_due(percent):
        form = {"overlap": 2, "overlap_percent": percent, "gold_percent": 5}
        assert site.admin.http.post(f"/projects/{project}/settings/team", data=form).is_redirect
        site.admin.settle(project)
        return check_books(project)

    assert reads_due(100) == 100
    assert 0 < reads_due(30) < 60
    assert site.admin.next(project)
    assert reads_due(0) == 0


def test_a_lone_annotators_backlog_is_not_searched_again_for_each_item(sqlite_site):
    project = started(sqlite_site, 500, overlap=2)
    steps = []

    def count_steps(driver, *_):
        driver.set_progress_handler(lambda: steps.append(1), 10)

    def cost():
        steps.clear()
        sqlite_site.admin.next(project)
        return len(steps)

    event.listen(engine(), "checkout", count_steps)
    early = []
    for _ in range(3):
        early.append(cost())
        sqlite_site.admin.answer(sqlite_site.admin.next(project), "ok")
    sqlite_site.admin.label(project, lambda item: "ok", 60)
    assert 0 < cost() < 1.3 * max(early)

import pytest

from tamis.database.engine import reading
from tamis.projects.models import Project
from tamis.team import aside, double_scoring
from tamis.team.figures import person_figures, team_figures
from tests.team.steps import (
    answer_all,
    attach,
    check_books,
    concerns,
    labels,
    started,
    user_id,
    words,
)


def post(site, project, name, action, **form):
    return site.admin.http.post(f"/projects/{project}/people/{user_id(name)}/{action}", data=form)


def test_setting_answers_aside_and_restoring_them_moves_labels_counts_and_claims(site):
    project = started(site, 3, overlap=2)
    attach(project, first=["ok", "ok"])
    ana = site.member(project, "ana")
    done = answer_all(ana, project, ["ok", "toxic", "toxic"])
    before = labels(project), concerns()
    post(site, project, "ana", "set-aside")
    assert (labels(project), concerns()) == ([("ok", "answer")] * 2 + [(None, None)], {})
    assert check_books(project) == 2
    assert "set aside" in ana.http.post(f"/api/v1/projects/{project}/next").text
    ana.answer(done[0], "toxic")
    assert site.admin.project(project)["answers"] == 2
    ana.answer(done[0], "ok")
    post(site, project, "ana", "set-aside", restore=True)
    assert (labels(project), concerns()) == before
    check_books(project)


def test_many_answers_are_set_aside_by_a_job_and_cancelling_it_puts_them_back(site, monkeypatch):
    monkeypatch.setattr(aside, "ANSWERS_AT_ONCE", 4)
    project, name = started(site, 10), "bo (imported)"
    site.admin.settle(project)
    attach(project, bo=["ok"] * 10)
    page = f"/projects/{project}/people/{user_id(name)}"
    post(site, project, name, "set-aside")
    assert "Setting answers aside" in words(site.admin.http.get(page))
    site.admin.settle(project)
    assert labels(project) == [(None, None)] * 10
    post(site, project, name, "set-aside", restore=True)
    monkeypatch.setattr("tamis_workers.running.Run.seconds", property(lambda _: next(clock, 0)))
    clock = iter([0, 99])
    site.run_one()
    assert site.admin.project(project)["answers"] == 4
    job = site.admin.http.get(page).text.partition('action="/jobs/')[2].partition("/")[0]
    site.admin.api("POST", f"/jobs/{job}/cancel")
    site.admin.settle(project)
    assert labels(project) == [(None, None)] * 10
    assert "Restore their answers" in words(site.admin.http.get(page))
    check_books(project)


def test_removal_keeps_answers_frees_leases_and_spares_the_last_admin(site):
    project = started(site, 2)
    ana = site.member(project, "ana")
    ana.answer(ana.next(project), "ok")
    held = ana.next(project)
    page = site.admin.http.post(f"/projects/{project}/invitations", data={"role": "annotator"}).text
    link = "/welcome/" + page.partition("/welcome/")[2].partition('"')[0]
    post(site, project, "ana", "remove")
    assert ana.http.post(f"/api/v1/projects/{project}/next").status_code == 404
    assert ana.http.post(link).status_code == 404
    assert site.admin.next(project)["item"] == held["item"]
    assert "ana Removed 1" in words(site.admin.http.get(f"/projects/{project}/people"))
    assert post(site, project, "admin", "remove").status_code == 409
    assert post(site, project, "admin", "role", role="reviewer").status_code == 409
    post(site, project, "ana", "role", role="admin")
    assert post(site, project, "admin", "remove").headers["location"] == "/"
    assert ana.project(project)["role"] == "admin"


def test_severity_drift_and_the_model_beside_two_people(sqlite_site, monkeypatch):
    project = started(sqlite_site, 81, "essay", scale=[1, 6], overlap=2)
    true = [2, 3, 4, 5] * 20
    drifting = true[:40] + [score - 1 for score in true[40:]]
    attach(project, steady=[*true, "blank"], drifting=[*drifting, "blank"])
    people = f"/projects/{project}/people"
    page = words(sqlite_site.admin.http.get(people))
    assert "0.50 harsher Even → 1.00 harsher" in page
    assert "Two people 0.83 50% 100% 80" in page
    assert "There is no figure for the model yet" in page
    unseen = dict(enumerate(true[:40], 1))
    monkeypatch.setattr(double_scoring, "held_out_predictions", lambda *_: unseen)
    with reading() as db:
        stored = db.get_one(Project, project)
        [trait] = team_figures(db, stored).traits
        whole, periods = person_figures(db, stored, user_id("drifting (imported)"))
    assert (trait.predicted, trait.against_model.prmse) == (40, pytest.approx(1))
    assert [p.lean.amount for p in (whole, *periods)] == [-0.5, 0, -1]
    assert "and the model 1.00 100% 100% 40" in words(sqlite_site.admin.http.get(people))


def test_the_models_figure_comes_from_cross_validation_in_a_live_project(sqlite_site):
    project = started(sqlite_site, 60, "essay", scale=[1, 6], overlap=2, strategy="random")
    # The scores have nothing to do with the texts, so only a model that saw them could agree.
    scores = [1 + (number * 7) % 6 for number in range(60)]
    answer_all(sqlite_site.admin, project, scores)
    attach(project, second=scores)
    sqlite_site.admin.round(project)
    with reading() as db:
        [trait] = team_figures(db, db.get_one(Project, project)).traits
    assert trait.people["qwk"].value == 1
    assert trait.against_model.model["qwk"].value < 0.5
    assert trait.against_model.falls_short

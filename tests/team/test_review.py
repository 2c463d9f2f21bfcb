from tamis.labelling.outside import add_answers
from tests.comments import comments, true_label
from tests.team.steps import acting, attach, check_books, concerns, labels, started, user_id, words


def cards(client, project, **query):
    response = client.http.post(f"/projects/{project}/review/cards", params=query)
    assert response.is_success, response.text
    return response.json()


def test_reviewers_share_the_queue_and_flags_come_first_with_their_notes(site):
    project = started(site, 4, overlap=2)
    attach(project, first=["ok"] * 4, second=["toxic"] * 3)
    ana, rita = site.member(project, "ana"), site.member(project, "rita", "reviewer")
    ana.act(ana.next(project), "flag", note="<b>A threat?</b>")
    assert "ana: Flagged <b>A threat?</b>" in words(rita.http.get(f"/projects/{project}/review"))
    flagged, first, second = cards(rita, project)["cards"]
    assert "&lt;b&gt;A threat?" in flagged["evidence"]
    assert first["choices"] == ["ok", "toxic"]
    [third] = cards(site.admin, project)["cards"]
    site.admin.answer(third, "ok")
    assert cards(site.admin, project)["reason"] == "held by others"
    rita.act(flagged, "skip")
    rita.act(first, "skip")
    rita.answer(second, "toxic")
    assert concerns() == {1: "disagreement"}
    assert cards(rita, project)["reason"] == "finished"
    assert [label for label, _ in labels(project)] == [None, "toxic", "ok", "ok"]
    rita.act(second, "undo")
    assert [card["id"] for card in cards(rita, project)["cards"]] == [second["id"]]
    assert [card["text"] for card in cards(site.admin, project)["cards"]] == [first["text"]]
    check_books(project)


def test_a_flag_after_a_decision_comes_back_and_leaving_it_keeps_the_decision(sqlite_site):
    project, admin = started(sqlite_site, 1), sqlite_site.admin
    ana = sqlite_site.member(project, "ana")
    held = ana.next(project)
    admin.answer(cards(admin, project, start=1)["cards"][0], "toxic")
    ana.act(held, "flag")
    admin.act(cards(admin, project)["cards"][0], "skip")
    assert (labels(project), concerns()) == ([("toxic", "adjudication")], {})


def test_an_essay_that_needs_attention_reaches_a_reviewer_even_when_outvoted(sqlite_site):
    project = started(sqlite_site, 1, "essay", scale=[1, 6], overlap=2)
    attach(project, first=["needs attention"], second=[3], third=[3])
    assert (labels(project), concerns()) == ([(3, "majority")], {1: "flag"})


def test_whoever_has_seen_the_answers_gets_no_third_read_and_loses_them_with_the_role(sqlite_site):
    project = started(sqlite_site, 1, "essay", scale=[1, 6], overlap=2)
    attach(project, first=[1], second=[5])
    rita = sqlite_site.member(project, "rita", "reviewer")
    assert "imported" not in words(rita.http.get(f"/projects/{project}/review?list=waiting"))
    [card] = cards(rita, project, list="waiting")["cards"]
    role = f"/projects/{project}/people/{user_id('rita')}/role"
    sqlite_site.admin.http.post(role, data={"role": "annotator"})
    assert rita.next(project) is None
    answer = rita.http.put(f"/api/v1/assignments/{card['id']}/answer", json={"value": 3})
    assert answer.status_code == 404
    assert rita.http.get(f"/assignments/{card['id']}/review-card").status_code == 403


def test_the_second_look_finds_a_slip_and_drops_it_once_seen(sqlite_site):
    project, admin = started(sqlite_site, 120), sqlite_site.admin
    page = f"/projects/{project}/review?list=second-look"
    assert "No model to ask yet" in words(admin.http.get(page))
    rows = comments(120)
    values = [true_label(row) for row in rows]
    right, values[6] = values[6], "ok" if values[6] == "toxic" else "toxic"
    with acting(project) as (db, locked, _):
        add_answers(db, locked, [(n, "bo", value) for n, value in enumerate(values, 1)])
    admin.round(project)
    assert f"{rows[6]['text']} bo (imported): {values[6]} The model: {right}" in words(
        admin.http.get(page)
    )
    [card] = cards(admin, project, list="second-look")["cards"]
    assert card["choices"] == [values[6], right]
    admin.act(card, "skip")
    assert "contradicts no answer" in words(admin.http.get(page))

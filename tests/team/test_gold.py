from tests.team.steps import attach, check_books, labels, started, words


def mark(client, project, item, **form):
    back = {"referer": "http://testserver/somewhere?page=2"}
    return client.http.post(f"/projects/{project}/items/{item}/gold", data=form, headers=back)


def test_practice_comes_first_with_feedback_and_checks_pass_for_ordinary_cards(site):
    project = started(site, 5, gold_share=1)
    attach(project, first=["toxic", "ok", "ok", None])
    assert "label first" in mark(site.admin, project, 4).text
    marked = mark(site.admin, project, 1, practice=True, feedback="An insult.")
    assert marked.headers["location"] == "/somewhere?page=2"
    mark(site.admin, project, 2, feedback="Never shown.")
    assert "Hidden check ok" in words(site.admin.http.get(f"/projects/{project}/review/gold"))
    ana = site.member(project, "ana")
    practice, check, ordinary = ana.http.post(f"/projects/{project}/cards").json()["cards"]
    assert practice["practice"]
    assert ana.answer(practice, "ok")["feedback"] == {
        "right": False,
        "expected": "toxic",
        "described": "toxic",
        "explanation": "An insult.",
    }
    assert check["text"].count("n2") == 1

    def trace(card):
        before = ana.project(project)
        replies = [ana.act(card, "skip"), ana.act(card, "undo"), ana.answer(card, "toxic")]
        replies += [ana.act(card, "undo"), ana.answer(card, "toxic")]
        after = ana.project(project)
        return (
            card | {"id": 0, "text": ""},
            [reply | {"id": 0} for reply in replies],
            {key: after[key] - before[key] for key in before if after[key] != before[key]},
        )

    assert trace(check) == trace(ordinary)
    assert labels(project)[:2] == [("toxic", "adjudication"), ("ok", "adjudication")]
    assert "ana Annotator 3 – 0% of 1" in words(site.admin.http.get(f"/projects/{project}/people"))
    ana.label(project, lambda item: "ok")
    # With the real work done, a check would stand out.
    mark(site.admin, project, 3)
    assert ana.next(project) is None
    check_books(project)

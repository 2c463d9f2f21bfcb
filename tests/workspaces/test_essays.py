import json

import numpy as np

from tamis.database.engine import reading
from tamis.projects.models import Project
from tamis.workspaces.ranking import _highest_first


def essay(n):
    return {"id": f"e{n}", "text": f"Essay {n}." + " I give a reason." * (n % 4 * 6), "pupil": n}


def scores(client, project):
    reply = client.http.get(f"/projects/{project}/essay/download?format=jsonl")
    return {row["id"]: row for row in map(json.loads, reply.content.splitlines())}


def settings_of(project):
    with reading() as db:
        return db.get_one(Project, project).settings


def test_every_essay_gets_a_score_that_says_who_gave_it(site):
    admin = site.admin
    project = admin.create("essay", scale=[-1, 2], audit_share=0)
    admin.load(project, [essay(n) for n in range(100)])
    assert "There is no model yet" in admin.http.get(f"/projects/{project}/essay").text
    [worrying] = admin.label(project, lambda _: "needs attention", 1)
    read = admin.label(project, lambda item: int(item["external_id"][1:]) % 4 - 1, 20)
    admin.load(project, [{"id": "empty", "text": "", "pupil": "x"}])

    rows = scores(admin, project)
    assert list(rows["e0"]) == [
        *("id", "score", "condition", "scored_by", "uncertainty", "doubtful", "pupil")
    ]
    assert list(rows.pop("empty").values())[1:5] == [None, "blank", None, None]
    coded = rows.pop(worrying["item"]["external_id"])
    assert list(coded.values())[1:5] == [None, "needs attention", "human", None]
    for assignment in read:
        row = rows.pop(assignment["item"]["external_id"])
        assert list(row.values())[1:6] == [int(row["pupil"]) % 4 - 1, None, "human", None, "no"]
    assert {row["scored_by"] for row in rows.values()} == {"model"}
    assert np.mean([row["score"] == int(row["pupil"]) % 4 - 1 for row in rows.values()]) > 0.7

    doubtful = {id_ for id_, row in rows.items() if row["doubtful"] == "yes"}
    sure = rows.keys() - doubtful
    assert 0 < len(doubtful) < len(sure)
    assert min(rows[i]["uncertainty"] for i in doubtful) >= max(
        rows[i]["uncertainty"] for i in sure
    )
    page = admin.http.get(f"/projects/{project}/essay").text
    assert {id_ for id_ in rows if f"<bdi>{id_}</bdi>" in page} == doubtful
    assert "need attention: 1" in page
    assert "<bdi>empty</bdi>" in admin.http.get(f"/projects/{project}/essay?show=all&page=3").text


def with_20_scored(admin, essays):
    project = admin.create("essay", scale=[-1, 2], audit_share=0)
    admin.load(project, [essay(n) for n in range(essays)])
    admin.label(project, lambda item: int(item["external_id"][1:]) % 4 - 1, 20)
    admin.settle(project)
    return project


def test_the_doubtful_essays_come_to_an_end_while_the_model_learns(site):
    admin = site.admin
    project = with_20_scored(admin, 60)
    for left in (4, 3, 2, 1):
        news = admin.http.post(f"/projects/{project}/check/essay/cards").json()
        doubtful = {i for i, row in scores(admin, project).items() if row["doubtful"] == "yes"}
        assert len(doubtful) == left
        assert f"<dd>{left}</dd>" in news["tally"]
        card = news["cards"][0]
        n = int(card["text"].split(".")[0].split()[1])
        assert f"e{n}" in doubtful
        assert card["value"] is card["suggestion"] is None
        answer = {"value": n % 4 - 1, "revision": 1}
        admin.http.put(f"/api/v1/assignments/{card['id']}/answer", json=answer)
        admin.settle(project)
    assert admin.http.post(f"/projects/{project}/check/essay/cards").json()["reason"] == "finished"
    assert "have been read" in admin.http.get(f"/projects/{project}/essay").text


def test_an_essay_that_was_only_loaded_for_checking_can_still_be_read(site):
    admin = site.admin
    project = with_20_scored(admin, 24)
    assert admin.http.post(f"/projects/{project}/check/essay/cards").json()["cards"]
    assert len(admin.label(project, lambda _: 0)) == 4


def test_the_ranking_is_whole_and_ordered_past_its_head():
    values = np.random.default_rng(0).integers(0, 50, 25_000)
    expected = np.argsort(-values, kind="stable")
    assert np.array_equal(
        np.concatenate(list(_highest_first(values, 3))), expected[values[expected] >= 3]
    )


def test_the_rubric_form_keeps_what_was_written_or_says_what_is_wrong(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("essay", scale=[0, 60])
    form = {
        "prompt": "Argue.\r\n\r\nWell.",
        "low": 0,
        "high": 60,
        "traits": "ideas\r\nstyle",
        "row_trait": ["score"] * 3,
        "row_score": ["50", "", "0"],
        "row_descriptor": ["Strong", "", "Weak"],
        "anchor_score": ["50", "10", ""],
        "anchor_trait": ["", "", ""],
        "anchor_text": ["A model essay", "A poor one", ""],
        "anchor_comment": ["", "Thin", ""],
        "removed_anchors": [0],
    }

    def save(**changes):
        return admin.http.post(f"/projects/{project}/settings/rubric", data=form | changes)

    assert "“Strong” a whole score from 0 to 40" in save(high=40).text
    assert "described twice" in save(row_score=["0", "", "0"]).text
    assert "needs its essay" in save(anchor_text=["", "", ""]).text
    assert settings_of(project).rubric == {}
    assert save().status_code == 303
    saved = settings_of(project)
    assert (saved.prompt, saved.rubric) == ("Argue.\n\nWell.", {"ideas": {50: "Strong", 0: "Weak"}})
    assert [(a.score, a.text, a.comment) for a in saved.anchors] == [(10, "A poor one", "Thin")]
    assert ">Strong</textarea>" in admin.http.get(f"/projects/{project}/settings/rubric").text


def test_values_that_cannot_be_are_refused_and_lose_nothing(sqlite_site):
    admin = sqlite_site.admin
    for project, good, bad, cause in [
        (admin.create("essay", scale=[1, 6]), 4, 7, "not a whole score from 1 to 6"),
        (
            admin.create("entities", labels=["a"]),
            [[0, 2, "a"]],
            [[0, 4, "a"]],
            "not inside its text",
        ),
    ]:
        admin.load(project, [{"text": "a😀b"}])
        [assignment] = admin.label(project, lambda _, good=good: good)
        reply = admin.http.put(
            f"/api/v1/assignments/{assignment['id']}/answer", json={"value": bad}
        )
        assert reply.is_client_error
        assert cause in reply.json()["detail"]
        rows = [
            {"text": "new", "label": json.dumps(good)},
            {"text": "odd", "label": json.dumps(bad)},
        ]
        assert cause in admin.ended(admin.start_import(project, rows))["error"]
        assert [row["label"] for row in admin.export(project)] == [good]

import json

from sqlalchemy import func, select, table, update

from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.jobs.models import Job
from tamis.labelling.models import Answer
from tamis_workers.jobs import import_file
from tests.comments import comments


def post(client, project, what, **body):
    return client.http.post(f"/api/v1/projects/{project}/labels{what}", json=body)


def test_renaming_and_merging_lose_no_answer(site):
    admin = site.admin
    project = admin.create("moderation", labels=["ok", "rude", "toxic"], overlap=2, audit_share=0)
    admin.load(project, b"id,text,given\n1,one,rude\n2,two,rude\n3,three,rude\n")
    ana = site.member(project, "ana")
    admin.label(project, lambda item: "toxic")
    ana.label(project, lambda item: "rude", 1)
    in_flight = ana.next(project)
    assert [admin.project(project)[name] for name in ("labelled", "corrected")] == [2, 2]

    assert post(admin, project, "/rename", label="toxic", name='Bad "one"').is_success
    assert post(admin, project, "/merge", label="rude", into='Bad "one"').is_success
    assert post(admin, project, "/rename", label='Bad "one"', name="bad").json() == ["ok", "bad"]
    ana.answer(in_flight, "rude")
    admin.round(project)
    assert {(row["label"], row["given"]) for row in admin.export(project)} == {("bad", "bad")}
    counts = admin.project(project)
    assert [counts[name] for name in ("answers", "labelled", "corrected")] == [5, 3, 0]
    assert not admin.api("GET", f"/projects/{project}/items?show=disagreement")["items"]
    with reading() as db:
        assert set(db.scalars(select(Answer.value))) == {"toxic", "rude", "bad"}

    assert "count as “bad”" in post(admin, project, "", name="Rude").text
    assert "count as “bad”" in post(admin, project, "/rename", label="ok", name="toxic").text
    assert "Merge the two" in post(admin, project, "/rename", label="ok", name="BAD").text
    unrewritten = {"former_labels": {}}
    assert admin.http.patch(f"/api/v1/projects/{project}/settings", json=unrewritten).is_error
    assert "too few" in post(admin, project, "/merge", label="ok", into="bad").text
    assert post(admin, project, "/rename", label="bad", name="toxic").is_success
    assert post(admin, project, "", name="spam").is_success
    page = f"/projects/{project}/settings/labels"
    admin.http.post(f"{page}/move", data={"label": "spam", "to": "up"})
    assert admin.project(project)["labels"] == ["ok", "spam", "toxic"]
    assert "Move spam up" in admin.http.get(page).text


def test_renaming_a_span_type_reaches_an_import_under_way(site, monkeypatch):
    monkeypatch.setattr(import_file, "_SLICE_SECONDS", 0)
    monkeypatch.setattr("tamis.pools.staging._BATCH_CHARACTERS", 1)
    admin = site.admin
    project = admin.create("entities", labels=["PER", "PERSON"])
    spans = [[0, 3, "PER"], [4, 7, "PERSON"]]
    rows = [{"text": f"Ana Pau {n}", "label": spans} for n in range(2)]
    admin.start_import(project, json.dumps(rows).encode(), "rows.json")
    site.run_one()
    assert admin.project(project)["items"] == 1
    assert post(admin, project, "/rename", label="PER", name="WHO").is_success
    admin.settle(project)
    assert [row["label"] for row in admin.export(project)] == [[[0, 3, "WHO"], spans[1]]] * 2
    assert len(admin.api("GET", f"/projects/{project}/items?label=WHO")["items"]) == 2


def test_a_project_is_archived_reopened_and_deleted_with_its_files(site):
    admin = site.admin
    project, kept = admin.create(), admin.create()
    admin.load(kept, comments(3))
    admin.load(project, comments(30))
    admin.label(project, lambda item: "ok", 2)
    api = f"/api/v1/projects/{project}"
    admin.api("PUT", f"/projects/{project}/archived", json={"archived": True})
    assert admin.http.post(f"{api}/next").status_code == 409
    assert admin.http.post(f"{api}/imports", files={"file": ("a.txt", b"a")}).status_code == 409
    assert "Reopen" in admin.http.get(f"/projects/{project}/settings/archive").text
    admin.http.post(f"/projects/{project}/settings/archive", data={"archived": False})
    running = Job.id == admin.start_import(project, comments(3, first_id=100))["id"]
    with writing() as db:
        db.execute(update(Job).where(running).values(state="running", claim=1))

    assert admin.http.delete(f"{api}?name=Other").status_code == 422
    assert admin.http.delete(f"{api}?name=Test").status_code == 204
    assert admin.http.get(api).status_code == 404
    assert f"/join/{project}" not in admin.http.get("/").text
    site.run_one()
    assert config().project_dir(project).exists()
    with writing() as db:
        db.execute(update(Job).where(running).values(state="cancelled"))
    while site.run_one():
        pass
    assert not config().project_dir(project).exists()
    with reading() as db:
        names = ("projects", "items", "item_words", "answers", "imports")
        left = [db.scalar(select(func.count()).select_from(table(name))) for name in names]
    assert left == [1, 3, 3, 0, 1]


def test_the_label_that_a_worklist_lists_stays_first(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("citation")
    admin.ended(admin.start_import(project, comments(1)))
    assert post(admin, project, "/rename", label="needs citation", name="unsourced").is_success
    order = ["fine as is", "unsourced"]
    response = admin.http.put(f"/api/v1/projects/{project}/labels/order", json=order)
    assert "must stay first" in response.text

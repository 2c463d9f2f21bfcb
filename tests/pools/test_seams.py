"""Imports, exports and erasing, when something else happens at the same time."""

import pytest
from sqlalchemy import select

from tamis.accounts.service import user_named
from tamis.database.engine import reading, writing
from tamis.errors import Conflict
from tamis.jobs import leases
from tamis.pools.models import Item
from tamis.pools.slices import in_audit
from tamis.projects.models import Project
from tamis.workspaces import live_imports
from tamis.workspaces.live_imports import WikiRequest
from tamis_workers.jobs import import_file
from tamis_workers.running import run_claimed
from tests.comments import comments, true_label
from tests.team.steps import acting


@pytest.mark.parametrize(
    ("preset", "before", "after", "value", "message"),
    [
        ("moderation", {}, {"labels": ["fine", "rude"]}, "ok", "“ok” is not one of"),
        ("essay", {"scale": [0, 9]}, {"scale": [0, 3]}, 7, "“7” is not a whole score from 0 to 3"),
        ("essay", {"scale": [0, 9]}, {"traits": ["ideas", "style"]}, 7, "one score for each"),
    ],
)
def test_a_first_import_stores_no_value_that_a_change_during_its_check_ruled_out(
    sqlite_site, monkeypatch, preset, before, after, value, message
):
    admin, stage = sqlite_site.admin, import_file.stage
    project = admin.create(preset, **before)

    def stage_then_change(*arguments):
        checked = stage(*arguments)
        admin.change(project, **after)
        return checked

    monkeypatch.setattr(import_file, "stage", stage_then_change)
    job = admin.ended(admin.start_import(project, [{"text": "One text", "label": value}]))
    assert (job["state"], admin.export(project)) == ("failed", [])
    assert message in job["error"]


def test_a_column_that_was_one_files_text_keeps_its_own_cells_in_another(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    admin.load(project, [{"id": "1", "comment": "First text"}])
    admin.load(project, [{"id": "2", "text": "Second text", "comment": "A note on it"}])
    first, second = admin.export(project)
    assert (first["text"], second["text"]) == ("First text", "Second text")
    assert second["comment"] == "A note on it"


def test_a_worker_that_was_given_up_on_leaves_the_finished_export_alone(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    admin.load(project, comments(3))
    admin.http.post(f"/projects/{project}/exports", data={"rows": "labels", "format": "jsonl"})
    stalled = leases.claim(sqlite_site.worker.due_jobs()[0].id, "stalled")
    with writing() as db:
        leases.take_back(db, "stalled")
    admin.settle(project)
    run_claimed(stalled)
    download = admin.http.get(f"/projects/{project}/exports/latest")
    assert (download.status_code, len(download.content.splitlines())) == (200, 3)


def test_erasing_cannot_be_stopped_half_way(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    rows = [{"text": "A secret.", "previous": ""}, {"text": "More.", "previous": "A secret."}]
    admin.load(project, rows)
    admin.api("DELETE", f"/projects/{project}/items/1")
    [job] = sqlite_site.worker.due_jobs()
    assert admin.http.post(f"/api/v1/jobs/{job.id}/cancel").status_code == 409
    admin.settle(project)
    assert [row["previous"] for row in admin.export(project)] == ["…"]


def test_the_models_doubts_leave_out_the_labels_that_measure_it(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create(audit_share=0.5)
    admin.load(project, comments(50))
    with reading() as db:
        audit = select(Item.id).where(in_audit(db.get_one(Project, project)))
        audited = set(db.scalars(audit))
    items = admin.api("GET", f"/projects/{project}/items")["items"]
    for value in ("ok", "toxic"):
        # Audit items get the wrong label, so the model contradicts them.
        ids = [i["id"] for i in items if (true_label(i) == value) != (i["id"] in audited)]
        admin.api("POST", f"/projects/{project}/items/label", json={"items": ids, "value": value})
    admin.settle(project)
    doubted = admin.api("GET", f"/projects/{project}/items", params={"show": "doubt"})["items"]
    assert audited and not audited & {item["id"] for item in doubted}


def test_an_archived_project_calls_no_wiki(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("citation")
    admin.api("PUT", f"/projects/{project}/archived", json={"archived": True})
    request = WikiRequest(address="127.0.0.1", contact="ana@example.org", titles="Tamis")
    with pytest.raises(Conflict, match="archived"), acting(project) as (db, locked, _):
        live_imports.start(db, locked, user_named(db, "admin"), request)

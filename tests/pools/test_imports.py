import json

import pytest

from tamis_workers.jobs import import_file
from tests.client import csv_bytes
from tests.comments import comments


def refusal(site, project, content, **options):
    job = site.admin.ended(site.admin.start_import(project, content, **options))
    assert job["state"] == "failed"
    return job["error"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,words\n1,hello\n", "Line 1: there is no text column. The columns are: “id”, “words”"),
        (b"text,label\na,ok\nb,rude\n", "Line 3: “rude” is not one of this project’s labels"),
        (b'text,label\na,ok\n"b,ok\nc,ok\n', "Line 3: "),
        (b"text,label\na,ok\nb,ok,extra\nc,ok\n", "Line 3: "),
        (b"id,text\n1,a\n2, \n", "Line 3: The column “text” is empty"),
        (b"id,text\n8,a\n8,b\n", "Line 3: The id “8” is also on line 2"),
        (b"id,text\n1,changed\n", "Line 2: The id “1” is already in this project, with another"),
        (b"id,text\n9," + b"x" * 200_001, "Line 2: The text has 200,001 characters"),
        (b"", "The file is empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_file_names_line_and_cause_and_changes_nothing(site, content, message):
    project = site.admin.create()
    site.admin.load(project, comments(2))
    before = site.admin.project(project), site.admin.export(project)
    assert message in refusal(site, project, content)
    assert (site.admin.project(project), site.admin.export(project)) == before


def test_bad_rows_can_be_skipped(site):
    project = site.admin.create()
    result = site.admin.load(project, b"text,label\na,ok\nb,rude\nc,\n", skip_bad_rows=True)
    assert (result["new"], result["bad"]) == (2, 1)


@pytest.mark.parametrize("content", [b"id,text\n1,a\n2,a\n", b"text\na\na\n"])
def test_importing_again_adds_nothing(site, content):
    project = site.admin.create()
    assert site.admin.load(project, content)["new"] == 2
    assert site.admin.load(project, content)["already_here"] == 2
    assert site.admin.project(project)["items"] == 2


@pytest.mark.parametrize(
    ("preset", "header", "expected"),
    [
        ("moderation", "label", {"label": "toxic", "source": "given", "given": "toxic"}),
        ("classification", "label", {"label": "toxic", "source": "imported", "given": None}),
        ("classification", "given", {"label": "toxic", "source": "given", "given": "toxic"}),
    ],
)
def test_existing_labels_are_checked_or_trusted(site, preset, header, expected):
    project = site.admin.create(preset)
    site.admin.load(project, f"text,{header}\nhello,Toxic \n".encode())
    [row] = site.admin.export(project)
    assert {name: row[name] for name in expected} == expected
    assert row[f"original_{header}"] == "Toxic "
    assert (site.admin.next(project) is None) == (expected["source"] == "imported")


def test_the_export_keeps_the_files_own_columns(site):
    project = site.admin.create("moderation")
    row = {
        "comment_id": "007",
        "comment": "a\r\nb\0",
        "given": "ok",
        "source": "web",
        "section": "S",
    }
    site.admin.load(project, json.dumps(row).encode(), "rows.jsonl")
    site.admin.label(project, lambda item: "toxic")
    site.admin.settle(project)
    [exported] = site.admin.export(project)
    del exported["suggestion"]
    assert exported == {
        "id": "007",
        "text": "a\r\nb\ufffd",
        "label": "toxic",
        "source": "answer",
        "given": "ok",
        "comment_id": "007",
        "comment": "a\r\nb\ufffd",
        "original_given": "ok",
        "original_source": "web",
        "section": "S",
    }


def test_an_export_imported_elsewhere_trusts_only_what_was_reviewed(site):
    first, second = site.admin.create("moderation"), site.admin.create("moderation")
    site.admin.load(first, comments(5, wrong_share=0))
    site.admin.label(first, lambda item: "ok", 2)
    site.admin.load(
        second, site.admin.http.get(f"/api/v1/projects/{first}/export?format=csv").content
    )
    assert site.admin.project(second)["labelled"] == 2


def test_an_import_resumes_and_cancelling_keeps_answered_items(site, monkeypatch):
    monkeypatch.setattr(import_file, "_SLICE_SECONDS", 0)
    project = site.admin.create()
    job = site.admin.start_import(project, comments(4500))
    site.run_one()
    assert site.admin.project(project)["items"] == 2000
    [answered] = site.admin.label(project, lambda item: "ok", 1)
    site.admin.wait(lambda: site.admin.project(project)["items"] == 4000)
    site.admin.api("POST", f"/jobs/{job['id']}/cancel")
    assert site.admin.ended(job)["state"] == "cancelled"
    assert [row["id"] for row in site.admin.export(project)] == [answered["item"]["external_id"]]
    assert site.admin.project(project)["items"] == 1


def test_limits_are_refused(sqlite_site, configure):
    project = sqlite_site.admin.create()
    configure(max_items=3, max_upload_bytes=1000)
    assert "at most 3 items" in refusal(sqlite_site, project, comments(4))
    files = {"file": ("big.csv", csv_bytes(comments(2000)))}
    response = sqlite_site.admin.http.post(f"/api/v1/projects/{project}/imports", files=files)
    assert response.status_code == 413
    assert "1,000 bytes" in response.json()["detail"]

import errno
import gzip
import io
import json
import random

import pytest

from tamis.database.engine import reading
from tamis.formats.write import save_table
from tamis.jobs.service import active_jobs
from tamis.pools import inserting, staging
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


def test_a_refused_file_offers_its_faulty_rows_and_the_rest(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    job = admin.ended(admin.start_import(project, b"id,text,label\n1,a,ok\n2,=b,rude\n"))
    here = f"/projects/{project}/imports/1"
    assert "Skip them and import the rest" in admin.http.get(here).text
    faulty = admin.http.get(f"/api/v1/jobs/{job['id']}/bad-rows").content
    assert b"is not one of" in faulty
    assert b",'=b," in faulty
    admin.http.post(f"{here}/again?skip_bad_rows=true")
    admin.settle(project)
    assert "Download the skipped rows" in admin.http.get(here).text
    admin.load(project, faulty.replace(b",rude", b",toxic"))
    assert [row["text"] for row in admin.export(project)] == ["a", "=b"]


def test_an_import_that_fails_half_way_goes_on(site, monkeypatch):
    admin, insert = site.admin, inserting.insert_batch
    monkeypatch.setattr(staging, "_BATCH_ROWS", 50)

    def until_full(db, project, *arguments, **options):
        insert(db, project, *arguments, **options)
        if project.items > 50:
            raise OSError(errno.ENOSPC, "No space")

    project = admin.create()
    monkeypatch.setattr(inserting, "insert_batch", until_full)
    assert "disk is full" in refusal(site, project, comments(120))
    assert admin.project(project)["items"] == len(admin.export(project)) == 50
    assert "Go on with the import" in admin.http.get(f"/projects/{project}/imports/1").text
    monkeypatch.setattr(inserting, "insert_batch", insert)
    admin.http.post(f"/projects/{project}/imports/1/again")
    admin.settle(project)
    assert [row["id"] for row in admin.export(project)] == [str(n) for n in range(1, 121)]


def test_another_tools_annotators_are_kept(sqlite_site):
    def said(who, label):
        choice = {"from_name": "tone", "type": "choices", "value": {"choices": [label]}}
        return {"completed_by": {"email": who}, "result": [choice]}

    tasks = [
        {"id": 1, "data": {"text": "a"}, "annotations": [said("ana", "ok"), said("pau", "ok")]},
        {"id": 2, "data": {"text": "b"}, "annotations": [said("ana", "ok"), said("pau", "toxic")]},
    ]
    admin = sqlite_site.admin
    trusting, checking = admin.create(), admin.create("moderation")
    for project in (trusting, checking):
        admin.load(project, json.dumps(tasks).encode(), "tasks.json")
    assert [(r["label"], r["source"]) for r in admin.export(trusting)] == [
        ("ok", "agreement"),
        (None, None),
    ]
    assert [admin.project(p)["answers"] for p in (trusting, checking)] == [4, 0]
    assert admin.export(checking)[1]["annotators"] == {"ana": "ok", "pau": "toxic"}


DUMP = (
    b"<mediawiki><page><title>Oslo</title><ns>0</ns><id>1</id><revision><id>2</id>"
    b"<text>Oslo is the capital city of Norway.</text></revision></page></mediawiki>"
)
LATE_LABEL = b'{"text": "a"}\n' * 300 + b'{"text": "b", "label": "ok"}'


@pytest.mark.parametrize(
    ("name", "content", "last"),
    [
        ("a.jsonl", b'{"id": 7.0, "text": 12.0}', {"id": "7", "text": "12"}),
        ("a.jsonl", LATE_LABEL, {"text": "b", "label": "ok"}),
        ("a.csv", b"\xef\xbb\xbftext,label\na,ok", {"text": "a", "label": "ok"}),
        ("a.csv", "id,正文\n1,你好".encode(), {"text": "你好"}),
        ("a.csv", b'id,text\r\n1,"a\r\n\r\nb"\r\n', {"text": "a\r\n\r\nb"}),
        (
            "a.csv",
            "id;text\n1;A ação é má, não é?".encode("cp1252"),
            {"text": "A ação é má, não é?"},
        ),
        ("a.csv.gz", gzip.compress(b"id,text\n007,NA"), {"id": "007", "text": "NA"}),
        ("dump.gz", gzip.compress(DUMP), {"article": "Oslo"}),
    ],
    ids=["numbers", "late label", "BOM", "header", "line breaks", "cp1252", "gzip", "dump"],
)
def test_files_as_people_bring_them(sqlite_site, name, content, last):
    admin = sqlite_site.admin
    project = admin.create()
    assert admin.ended(admin.start_import(project, content, name))["error"] is None
    assert admin.export(project)[-1].items() >= last.items()


def test_the_preview_and_the_readers_notes_reach_the_admin(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("essay", scale=[1, 4])
    here = f"/projects/{project}/imports/1"
    content = "Spring exam\ntext,ideas,style\nUn café,1,4\nOther,2,3\n".encode("utf-16")
    admin.http.post(f"/projects/{project}/imports", files={"file": ("a.csv", content)})
    page = admin.http.get(f"{here}/preview").text
    assert "Encoding: utf-16" in page
    assert "These columns hold numbers: ideas, style" in page
    admin.http.post(here, data={"traits": "ideas\nstyle", "labels_are": "check"})
    assert "No worker is running" in admin.http.get(here).text
    admin.settle(project)
    assert "Spring exam" in admin.http.get(here, headers={"HX-Request": "true"}).text
    assert admin.export(project)[0]["given"] == {"ideas": 1, "style": 4}


def test_an_import_cannot_drop_labels_in_use_and_writes_only_new_rows(sqlite_site, monkeypatch):
    admin, written = sqlite_site.admin, []
    project = admin.create()
    admin.load(project, comments(20))
    admin.http.post(f"/projects/{project}/imports", files={"file": ("a.txt", b"hello")})
    admin.http.post(f"/projects/{project}/imports/2", data={"labels": "yes\nno"})
    admin.settle(project)
    assert admin.project(project)["labels"] == ["ok", "toxic"]
    monkeypatch.setattr(inserting, "copy_rows", lambda *call: written.extend(call[-1]))
    admin.ended(admin.start_import(project, comments(21)))
    assert len(written) == 1


def test_a_label_beyond_the_preview_is_shown_after_the_refusal(sqlite_site, monkeypatch):
    monkeypatch.setattr("tamis.pools.preview._MOST_ROWS", 1)
    project = sqlite_site.admin.create()
    refusal(sqlite_site, project, b"text,label\na,ok\nb,ok\nc,ok\nd,spam\n")
    page = sqlite_site.admin.http.get(f"/projects/{project}/imports/1/preview").text
    assert "<bdi>spam</bdi>" in page


def test_essays_with_no_text_are_counted(sqlite_site):
    project = sqlite_site.admin.create("essay", scale=[1, 4])
    result = sqlite_site.admin.load(project, b'{"id": 1, "text": "a"}\n{"id": 2}', "a.jsonl")
    assert result["notes"] == ["1 row(s) have no text, and came in as blank essays."]


NOISE = random.Random(0).randbytes(5000)


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("photo.png", b"\x89PNG\r\n\x1a\n" + NOISE, "a picture"),
        ("long.pdf", b"%PDF-1.4\n" + b"1 0 obj << >> endobj\n" * 9000 + NOISE, "a PDF"),
        ("old.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500) + NOISE, "binary data"),
        ("renamed.csv", NOISE, "binary data"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_binary_file_is_not_called_an_encoding_fault(sqlite_site, name, content, what):
    http, project = sqlite_site.admin.http, sqlite_site.admin.create()
    assert f"The file holds {what}" in refusal(sqlite_site, project, content, name=name)
    sent = http.post(f"/projects/{project}/imports", files={"file": (name, content)})
    page = http.get(sent.headers["location"]).text
    assert f"The file holds {what}" in page
    assert "encoding" not in page.lower()


def test_a_new_project_left_at_its_preview_can_be_resumed_or_dropped(sqlite_site):
    admin, http = sqlite_site.admin, sqlite_site.admin.http

    def begin():
        files = {"file": ("talk.csv", csv_bytes(comments(5)))}
        sent = http.post("/new-project", data={"preset": "classification"}, files=files)
        return sent.headers["location"].partition("/imports")[0], sent.headers["location"]

    home, preview = begin()
    assert http.get(home).headers["location"] == preview
    assert f"{home}/abandon" in http.get(preview).text
    assert http.post(f"{home}/abandon").headers["location"] == "/"
    assert "No projects yet" in http.get("/").text

    home, preview = begin()
    http.post(preview.removesuffix("/preview"), data={"labels": "ok\ntoxic"})
    assert http.post(f"{home}/abandon").status_code == 409
    admin.settle(home.rpartition("/")[2])
    assert http.post(f"{home}/abandon").status_code == 409
    assert http.get(home).status_code == 200
    assert "/abandon" not in http.get(f"{home}/data").text


@pytest.mark.parametrize(
    ("name", "content", "offered"),
    [
        ("texts.xlsx", b"PK\x03\x04 cut short", False),
        ("texts.zip", b"PK\x03\x04 cut short", False),
        ("texts.parquet", b"PAR1 cut short", False),
        ("texts.json", b"[{", True),
    ],
)
def test_only_unreadable_text_gets_a_choice_of_encoding(sqlite_site, name, content, offered):
    admin = sqlite_site.admin
    upload = admin.http.post(f"/projects/{admin.create()}/imports", files={"file": (name, content)})
    page = admin.http.get(upload.headers["location"]).text
    assert "Tamis reads:" in page
    assert ('name="encoding"' in page) == offered


def test_an_export_is_marked_once_the_labels_have_changed(sqlite_site):
    admin = sqlite_site.admin
    admin.load(project := admin.create(), comments(10))
    home = f"/projects/{project}"
    for _ in range(2):
        admin.http.post(f"{home}/exports", data={"rows": "labels", "format": "csv"})
        admin.wait(lambda: admin.http.get(f"{home}/exports/latest").is_success)
        assert f'primary" href="{home}/exports/latest' in admin.http.get(f"{home}/data").text
        admin.answer(admin.next(project), "ok")
        page = admin.http.get(f"{home}/data").text
        assert "Export again" in page
        assert f'primary" href="{home}/exports/latest' not in page


def test_cancelled_encoding_is_shown_and_can_be_resumed(site):
    admin = site.admin
    project = admin.create()
    home = f"/projects/{project}"
    admin.ended(admin.start_import(project, comments(30)))
    with reading() as db:
        (encoding,) = [job for job in active_jobs(db, project) if job.kind == "encode"]
    admin.api("POST", f"/jobs/{encoding.id}/cancel")
    admin.label(project, lambda item: "ok", 2)
    admin.round(project)
    page = admin.http.get(home).text
    assert "Resume reading" in page
    assert "All caught up" not in page

    assert admin.http.post(f"{home}/encodings").status_code == 303
    assert "Resume reading" not in admin.http.get(home).text
    admin.settle(project)
    assert "All caught up" in admin.http.get(home).text


def saved(format):
    save_table(file := io.BytesIO(), format, ["text", "label"], [[("Olá", "ok"), ("Bah", "odd")]])
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("talk.xlsx", saved("xlsx")),
        ("damaged.xlsx", saved("xlsx").replace(b"xl/worksheets/", b"xl/elsewhere./")),
        ("talk.parquet", saved("parquet")),
        ("talk.jsonl", '{"text": "Olá", "accept": ["ok"], "answer": "accept", "_session_id": "a"}'),
    ],
    ids=["workbook", "damaged", "parquet", "prodigy"],
)
def test_a_file_previewed_in_another_process_looks_the_same(
    sqlite_site, monkeypatch, name, content
):
    http, project = sqlite_site.admin.http, sqlite_site.admin.create()
    sent = http.post(f"/projects/{project}/imports", files={"file": (name, content)})
    here = http.get(sent.headers["location"]).text
    assert ("Olá" in here) != name.startswith("damaged")
    monkeypatch.setattr("tamis.pools.pages._LARGEST_IN_PLACE", 0)
    monkeypatch.delattr("tamis.pools.plan.Plan.open")
    assert http.get(sent.headers["location"]).text == here

"""Export, then import through the API, loses nothing that the format can hold."""

import csv
import io
import json
import random

import pytest

PIECES = [
    *("=1+1", "+x", "-3", "@all", "'=", "'", "007", "NA", "null", "3.0", "a,b", "a;b", '"', '""'),
    *(
        "\r\n",
        "\n",
        "\t",
        " ",
        "🚀",
        "👩\u200d🔬",
        "北京",
        "مرحبا",
        "ação",
        "_x000D_",
        "<b>&",
        "\\",
    ),
]
SETTINGS = {
    "class": ("classification", {"labels": ["ok", "=bad", "-1", "1"]}),
    "score": ("essay", {"scale": [-2, 3]}),
    "traits": ("essay", {"scale": [0, 4], "traits": ["ideas", "style"]}),
    "spans": ("entities", {"labels": ["PER", "LOC"]}),
}


def value(rng, kind, text):
    if kind == "class":
        return rng.choice(SETTINGS[kind][1]["labels"])
    if kind == "spans":
        edges = sorted(rng.sample(range(len(text) + 1), rng.choice([0, 2, 4])))
        return [[*edges[n : n + 2], rng.choice(["PER", "LOC"])] for n in range(0, len(edges), 2)]
    if rng.random() < 0.2:
        return "off topic"
    return rng.randint(-2, 3) if kind == "score" else {"ideas": rng.randint(0, 4), "style": 0}


def create(admin, kind):
    preset, settings = SETTINGS[kind]
    return admin.create(preset, **settings)


def download(admin, project, **query):
    response = admin.http.get(f"/api/v1/projects/{project}/export", params=query)
    assert response.is_success, response.text
    assert int(response.headers["content-length"]) == len(response.content)
    return response


def added(admin, project, content, name):
    job = admin.ended(admin.start_import(project, content, name))
    assert job["state"] == "done", job["error"]
    return job["result"]


def picked(rows, *names):
    return [[row[name] for name in names] for row in rows]


def answers(admin, project):
    return list(map(json.loads, download(admin, project, rows="answers").content.splitlines()))


@pytest.mark.parametrize("kind", SETTINGS)
def test_labels_and_answers_come_back_from_every_format(sqlite_site, kind):
    admin, rng, rows = sqlite_site.admin, random.Random(kind), []
    for number, first in enumerate(PIECES):
        text = first + "".join(rng.choices(PIECES, k=4)) + "w" + rng.choice(PIECES)
        row = {"id": f"{first.strip()}{number:03}", "text": text, "memo": first + "m"}
        row |= {name: value(rng, kind, text) for name in ("label", "given") if rng.random() < 0.5}
        rows.append(row)
    first = create(admin, kind)
    added(admin, first, json.dumps(rows).encode(), "rows.json")
    admin.label(first, lambda item: value(rng, kind, item["text"]), 6)
    before, said = admin.export(first), answers(admin, first)
    assert picked(before, "id", "text", "memo") == picked(rows, "id", "text", "memo")
    assert len(said) == 6
    item = "id", "text", "label", "given", "memo"
    for format in ("csv", "xlsx", "jsonl", "parquet"):
        labels, every = create(admin, kind), create(admin, kind)
        content = download(admin, first, format=format).content
        added(admin, labels, content, f"out.{format}")
        assert picked(admin.export(labels), *item) == picked(before, *item), format
        added(
            admin,
            every,
            download(admin, first, format=format, rows="answers").content,
            f"a.{format}",
        )
        assert picked(answers(admin, every), *item) == picked(said, *item), format
        if format == "csv":
            cells = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
            assert not [row for row in cells if row[1][0] in "=+-@"]
        for project in (labels, every):
            admin.api("DELETE", f"/projects/{project}?name=Test")


def test_conll_keeps_what_spans_cover_and_reports_the_rest(sqlite_site):
    admin = sqlite_site.admin
    rows = [
        {"text": "我在北京 AB-12", "label": [[2, 4, "LOC"], [5, 7, "PER"]]},
        {"text": "🚀 Paris\r\nOslo", "label": [[2, 7, "LOC"], [9, 13, "LOC"]]},
        {"text": "No names", "label": []},
        {"text": "Nobody read this"},
    ]
    first, second = create(admin, "spans"), create(admin, "spans")
    added(admin, first, json.dumps(rows).encode(), "rows.json")
    response = download(admin, first, format="conll")
    assert "Left out 1 item(s)" in json.loads(response.headers["tamis-notes"])[1]
    added(admin, second, response.content, "out.conll")
    covered = [[r["text"][a:b] for a, b, _ in r["label"]] for r in admin.export(second)]
    assert covered == [["北京", "AB"], ["Paris", "Oslo"], []]


def test_every_answer_has_its_history_and_merges_on_import(site):
    admin = site.admin
    first, second = admin.create(overlap=2, rules=["No insults"]), admin.create()
    added(admin, first, b"id,text\n1,You fool\n", "a.csv")
    ana = site.member(first, "ana")
    mine = admin.next(first)
    admin.answer(mine, "ok")
    admin.answer(mine, "toxic", rule=1)
    ana.label(first, lambda item: "toxic")
    assert picked(answers(admin, first), "annotator", "label", "status", "purpose", "reason") == [
        ["admin", "ok", "replaced", "train", None],
        ["admin", "toxic", "current", "train", "1. No insults"],
        ["ana", "toxic", "current", "second read", None],
    ]
    assert picked(admin.export(first), "label", "rule") == [["toxic", "1. No insults"]]
    result = added(
        admin, second, download(admin, first, format="csv", rows="answers").content, "a.csv"
    )
    assert (result["new"], result["answers"], result["already_here"]) == (1, 2, 0)
    assert picked(admin.export(second), "label", "source") == [["toxic", "agreement"]]
    assert picked(answers(admin, second), "annotator") == [["admin (imported)"], ["ana (imported)"]]


def test_an_export_is_offered_only_when_whole(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    admin.load(project, [{"text": "short"}] * 150 + [{"text": "long " * 8000}])
    home = f"/projects/{project}"
    response = admin.http.get(f"/api/v1{home}/export?format=xlsx")
    assert response.status_code == 422
    assert "an Excel cell holds" in response.text
    for format, shown, status in (("xlsx", "an Excel cell holds", 404), ("csv", "Test.csv", 200)):
        admin.http.post(f"{home}/exports", data={"rows": "labels", "format": format})
        assert admin.http.get(f"{home}/exports/latest").status_code == 404
        assert "No worker is running" in admin.http.get(f"{home}/data").text
        admin.settle(project)
        assert shown in admin.http.get(f"{home}/data").text
        assert admin.http.get(f"{home}/exports/latest").status_code == status
    assert admin.http.get(f"{home}/exports/latest").text.count("\n") == 152

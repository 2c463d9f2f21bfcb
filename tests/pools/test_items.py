import numpy as np
import pytest
from sqlalchemy import event, text

from tamis.config import config
from tamis.database.engine import engine, reading
from tamis.learning.features.shard import Shard
from tamis.pools import listing, search
from tamis.pools.words import indexed_words, search_terms
from tests.comments import comments, true_label

TEXTS = {
    "ca": "Visc a l\u2019Hospitalet, a prop de l'ESTACIÓ",
    "pt": "Que ação estúpida",
    "zh": "我在北京工作AB-12",
    "zh2": "北方的京剧",
    "de": "Die Straße nach Łódź 🚀",
    "sql": '100% "sure" OR NOT <b>near</b> a_b \\ \'; --',
}


def listed(client, project, **filters):
    found, after = [], 0
    while after is not None:
        page = client.api("GET", f"/projects/{project}/items", params=filters | {"after": after})
        found, after = found + page["items"], page["next"]
    return found


def ids(client, project, **filters):
    return [item["external_id"] for item in listed(client, project, **filters)]


def test_search_ignores_case_and_accents_and_takes_no_syntax(site):
    admin = site.admin
    project, other = admin.create(), admin.create()
    rows = [{"id": f"#{name}", "text": text} for name, text in TEXTS.items()]
    admin.load(other, rows)
    admin.ended(admin.start_import(project, rows))
    assert "still being prepared" in admin.http.get(f"/projects/{project}/items?q=acao").text
    admin.settle(project)
    expected = {
        "l'Hospitalet": "ca",
        "estacio VISC": "ca",
        "est*": "ca pt",
        "est": "",
        "ac\u0327a\u0303o": "pt",
        "北京": "zh",
        "京": "zh zh2",
        "ab-12": "zh",
        "strasse lodz": "de",
        "🚀": "de",
        '"sure OR NOT': "sql",
        "NEAR(a b) \\ & ! :*": "sql",
        "acao OR visc": "",
        "%": "",
        "\0'": "",
        f"§{project}": "",
        "#zh2": "zh2",
    }
    for query, names in expected.items():
        assert ids(admin, project, q=query) == [f"#{name}" for name in names.split()], query
    page = admin.http.get(f"/projects/{project}/items?q=near").text
    assert "&lt;b&gt;near" in page
    assert "misses the newest" not in page


@pytest.mark.parametrize(
    "text", [*TEXTS.values(), "हिन्दी भाषा", "ภาษาไทย", "コーヒーが", "x" * 5000]
)
def test_a_text_finds_itself(text):
    terms = {word for word, _ in search_terms(text)}
    assert terms
    assert terms <= set(indexed_words(text).split())


def test_filters_page_by_key_and_bulk_labels_count(site, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 4)
    monkeypatch.setattr(listing, "_STRETCH", 9)
    admin, rows = site.admin, comments(30, wrong_share=0.3)
    project = admin.create("moderation", overlap=2, audit_share=0)
    admin.load(project, rows)
    ana = site.member(project, "ana")
    read = [a["item"]["external_id"] for a in admin.label(project, true_label, 2)]
    flip = {"ok": "toxic", "toxic": "ok"}
    [differs] = ana.label(project, lambda item: flip[true_label(item)], 1)
    disputed = differs["item"]["external_id"]
    assert disputed in read
    assert ana.http.get(f"/projects/{project}/items").status_code == 403
    assert ids(admin, project) == [row["id"] for row in rows]
    assert ids(admin, project, show="disagreement") == ids(admin, project, person=2) == [disputed]

    idiots = listed(admin, project, q="idiot")
    assert [item["text"] for item in idiots] == [r["text"] for r in rows if "idiot" in r["text"]]
    form = {"item": [item["id"] for item in idiots], "value": "toxic"}
    assert admin.http.post(f"/projects/{project}/items", data=form).status_code == 303
    admin.settle(project)
    now = admin.export(project)
    decided = [row for row in now if row["source"] != "given"]
    corrected = [row["id"] for row in decided if row["label"] != row["given"]]
    doubted = [row["id"] for row in now if row["suggestion"] not in (None, row["label"])]
    assert corrected
    assert {row["label"] for row in now if "idiot" in row["text"]} == {"toxic"}
    assert ids(admin, project, show="corrected") == corrected
    assert ids(admin, project, show="doubt") == doubted
    assert ids(admin, project, label="ok") == [row["id"] for row in now if row["label"] == "ok"]
    assert ids(admin, project, show="unlabelled") == [r["id"] for r in now if r not in decided]
    assert admin.project(project)["labelled"] == len(decided)
    [item] = listed(admin, project, show="disagreement")
    assert "<bdi>ana</bdi>" in admin.http.get(f"/projects/{project}/items/{item['id']}").text


def test_listing_neither_counts_nor_skips_over_items(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create()
    admin.load(project, comments(60))
    statements = []
    event.listen(engine(), "before_cursor_execute", lambda *call: statements.append(call[2:4]))
    page = admin.http.get(f"/projects/{project}/items?after=55").text
    assert page.count('class="item-row"') == 5
    of_items = [(sql, values) for sql, values in statements if "FROM items" in sql]
    assert of_items
    assert not [
        sql for sql, values in of_items if "count(" in sql or ("OFFSET" in sql and values[-1])
    ]


def test_an_erased_item_is_gone_from_everywhere(site):
    admin, secret = site.admin, "Zephyrina lives at Quillon Street"
    rows = [row | {"previous": ""} for row in comments(30, wrong_share=0.1)]
    rows[4]["text"] = rows[5]["previous"] = secret
    project = admin.create("moderation", audit_share=0)
    admin.load(project, [*rows, rows[4] | {"given": "rude"}], skip_bad_rows=True)
    admin.http.post(f"/projects/{project}/imports", files={"file": ("later.txt", secret)})
    admin.http.post(f"/projects/{project}/exports", data={"rows": "labels", "format": "csv"})
    [item] = listed(admin, project, q="zephyrina")
    wrong = {"items": [item["id"]], "value": "ok" if item["given"] == "toxic" else "toxic"}
    admin.api("POST", f"/projects/{project}/items/label", json=wrong)
    admin.settle(project)
    folder = config().project_dir(project)

    def traces():
        files = [path for path in folder.rglob("*") if path.is_file()]
        with reading() as db:
            words = db.scalars(text("SELECT words FROM item_words")).all()
        return {
            "files": any(b"Zephyrina" in path.read_bytes() for path in files),
            "features": any(item["id"] in Shard(p).ids for p in folder.glob("features/*/*")),
            "suggestions": any(
                item["id"] in np.load(path)["ids"] for path in folder.rglob("suggestions.npz")
            ),
            "index": "zephyrina" in str(words),
            "export": "Zephyrina" in str(admin.export(project)),
        }

    assert all(traces().values())
    admin.api("DELETE", f"/projects/{project}/items/{item['id']}")
    admin.settle(project)
    assert not any(traces().values())
    counts = admin.project(project)
    assert [counts[name] for name in ("items", "answers", "labelled", "corrected")] == [29, 0, 0, 0]
    assert all(row["suggestion"] for row in admin.export(project))
    assert admin.http.get(f"/projects/{project}/items/{item['id']}").status_code == 404


def test_with_no_disputes_the_disagreement_filter_finds_nothing(site):
    site.admin.load(project := site.admin.create(), [{"text": "A fine day."}])
    page = site.admin.api("GET", f"/projects/{project}/items", params={"show": "disagreement"})
    assert page["items"] == []


@pytest.mark.parametrize("nearby", [-60, -50, 5000])
def test_a_search_finds_the_first_matches_near_or_far(site, monkeypatch, nearby):
    monkeypatch.setattr(search, "_NEARBY", nearby)
    other, project = site.admin.create(), site.admin.create()
    rows = [{"text": f"number {n} {'seventh' * (n % 7 == 0)}"} for n in range(1, 41)]
    site.admin.load(project, rows)
    site.admin.load(other, rows)
    with reading() as db:
        for start in range(1, 41, 3):
            expected = [n for n in range(start, 41) if n % 7 == 0][:3]
            assert search.first_matches(db, project, "seventh", start, 3) == expected

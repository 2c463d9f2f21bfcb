import csv
import html
import io
import re

import pytest

from tamis.demo.loading import SAMPLES
from tamis.formats.wiki import api
from tamis.workspaces.paragraphs import Surroundings
from tests.formats.wiki.stand_in import StandInWiki, lagged

DUMP = (SAMPLES / "articles.xml").read_bytes()
NEEDS, FINE = "needs citation", "fine as is"
RIVERS = {f"River {n}": f"River {n} rises high.<ref>A</ref> It is {n} km long." for n in range(3)}


def worklist(client, project):
    text = client.http.get(f"/projects/{project}/citation/download").content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def has_figure(item):
    return NEEDS if re.search(r"\d|said|most", item["text"]) else FINE


def test_editors_outrank_the_model_and_footnoted_sentences_stay_out(site):
    admin = site.admin
    project = admin.create("citation", audit_share=0.5)
    admin.load(project, DUMP, "articles.xml")
    unsourced = {row["text"] for row in admin.export(project) if row["footnote"] != "cited"}
    first = worklist(admin, project)
    assert {row["sentence"] for row in first} == unsourced
    assert {row["listed_by"] for row in first} == {"model"}
    chances = [float(row["chance"]) for row in first]
    assert chances == sorted(chances, reverse=True)
    tagged = [row["sentence"] for row in first if row["already_tagged"] == "yes"]
    assert tagged == ["Many historians regard her as the finest engineer of her century."]

    answers = iter([NEEDS, FINE] * 3)
    done = [a["item"]["text"] for a in admin.label(project, lambda _: next(answers), 6)]
    rows = worklist(admin, project)
    assert [(row["sentence"], row["listed_by"], row["chance"]) for row in rows[:3]] == [
        (text, "editor", "") for text in done[::2]
    ]
    assert {row["sentence"] for row in rows[3:]} == unsourced - set(done)
    page = admin.http.get(f"/projects/{project}/citation?show=editors").text
    assert (page.count(">Editor<"), page.count("Model: ")) == (3, 0)
    assert "The model has read" not in page

    done += [assignment["item"]["text"] for assignment in admin.label(project, has_figure)]
    assert sorted(done) == sorted(unsourced)


def test_small_chances_are_not_shown_as_none(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("citation", audit_share=0)
    rows = [{"text": f"Its door {n} is blue.", "label": FINE if n else ""} for n in range(900)]
    admin.load(project, [*rows, {"text": "Exports rose by half.", "label": NEEDS}])
    assert float(worklist(admin, project)[1]["chance"]) < 0.005
    page = admin.http.get(f"/projects/{project}/citation").text
    assert "Model: under 1%" in page
    assert "so far: 1. With so few" in page


@pytest.mark.parametrize("labels", [["source it", "leave it"], ["source it", "leave it", "cut"]])
def test_a_plain_file_with_its_own_labels_lists_the_first(sqlite_site, labels):
    admin = sqlite_site.admin
    project = admin.create("citation", labels=labels, language="ca", audit_share=0)
    rows = [
        {
            "text": f"Exports rose by {n} per cent." if n % 2 else f"Its door {n} is painted blue.",
            "label": "" if n >= 30 else labels[1 - n % 2],
            "article": "=Town|</textarea>",
            "previous": "It came <b>before</b>.",
            "site": "javascript:alert(1)//index.php",
        }
        for n in range(40)
    ]
    admin.load(project, rows)
    listed = worklist(admin, project)
    assert [row["listed_by"] for row in listed[:20]] == ["import"] * 15 + ["model"] * 5
    assert all(row["sentence"].startswith("Exports") for row in listed[:20])
    assert len(listed) == (25 if len(labels) == 2 else 20)
    assert not listed[0]["article"].startswith("=")

    page = admin.http.get(f"/projects/{project}/citation").text
    card = admin.http.post(f"/projects/{project}/cards").json()["cards"][0]["html"]
    assert "It came &lt;b&gt;before" in card
    assert "javascript" not in page + card
    assert page.count("</textarea>") == 1
    assert "<nowiki>{{Citació necessària}}</nowiki>" in html.unescape(page)
    admin.http.post(f"/projects/{project}/citation/template", data={"template": "CC"})
    page = admin.http.get(f"/projects/{project}/citation").text
    assert "<nowiki>{{CC}}</nowiki>" in html.unescape(page)


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ([["A.", "cited"], ["B.", "tagged"]], [("A.", True), ("B.", False)]),
        ('[["A.", "cited"]]', [("A.", True)]),
        *((odd, [("Nearest.", False)]) for odd in ("words", 7, {"a": 1}, [1, [2, 3], "ab"], [])),
    ],
)
def test_neighbours_come_from_whatever_the_file_held(before, expected):
    assert Surroundings({"before": before, "previous": "Nearest."}).before == expected


def test_a_truncated_dump_is_refused_and_loses_nothing(sqlite_site):
    admin = sqlite_site.admin
    project = admin.create("citation")
    admin.load(project, [{"text": "An earlier sentence."}])
    admin.label(project, has_figure)
    before = admin.export(project)
    job = admin.ended(admin.start_import(project, DUMP[:-900], "articles.xml"))
    assert job["state"] == "failed"
    assert re.search("cut off|truncated|ends ", job["error"])
    assert admin.export(project) == before


@pytest.fixture
def wiki(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with StandInWiki(RIVERS, categories={"Rivers": list(RIVERS)}) as stand_in:
        yield stand_in


def ask(client, project, wiki, **form):
    form = {"address": wiki.address, "contact": "ana@example.org"} | form
    return client.http.post(f"/projects/{project}/wiki", data=form)


def test_a_live_import_reports_what_it_left_out(site, wiki):
    admin = site.admin
    project = admin.create("citation")
    watch = ask(admin, project, wiki, titles="River 0\r\nAtlantis").headers["location"]
    admin.settle(project)
    assert "<bdi>Atlantis</bdi>" in admin.http.get(watch).text
    watch = ask(admin, project, wiki, category="Rivers", limit=2).headers["location"]
    admin.settle(project)
    assert "more than your limit of 2" in admin.http.get(watch).text
    assert [row["article"] for row in admin.export(project)] == ["River 0"] * 2 + ["River 1"] * 2

    watch = ask(admin, project, wiki, category="Lakes").headers["location"]
    admin.settle(project)
    page = admin.http.get(watch).text
    assert "holds no articles" in page
    assert 'value="Lakes"' in page


def test_only_an_admin_of_the_installation_has_a_wiki_called(sqlite_site, wiki):
    admin = sqlite_site.admin
    project = admin.create("citation")
    colleague = sqlite_site.member(project, "colleague", "admin")
    assert ask(colleague, project, wiki, category="Rivers").status_code == 403
    assert 'name="address"' not in colleague.http.get(f"/projects/{project}/data").text
    assert "either article titles or one category" in ask(admin, project, wiki).text
    admin.settle(project)
    assert wiki.requests == []


def test_a_download_can_be_cancelled_while_the_wiki_is_busy(sqlite_site, wiki, monkeypatch):
    admin = sqlite_site.admin
    project = admin.create("citation")
    wiki.script = [None, lagged()]
    watch = ask(admin, project, wiki, titles="River 0").headers["location"]
    job = watch.rpartition("/")[2]
    monkeypatch.setattr(api, "pause", lambda _: admin.http.post(f"/jobs/{job}/cancel"))
    admin.settle(project)
    assert "Nothing was imported" in admin.http.get(watch).text
    assert admin.project(project)["items"] == 0

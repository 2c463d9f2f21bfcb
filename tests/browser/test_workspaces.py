import csv
import json

from playwright.sync_api import expect

from tamis.demo.loading import SAMPLES
from tests.browser.steps import shown_text, start_labelling, upload, wait_until_saved
from tests.client import csv_bytes

BOX = """([start, end]) => {
  const text = document.querySelector("#card .text");
  const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode().length <= start) {
    start -= nodes.currentNode.length;
    end -= nodes.currentNode.length;
  }
  const range = new Range();
  range.setStart(nodes.currentNode, start);
  range.setEnd(nodes.currentNode, end);
  return range.getBoundingClientRect().toJSON();
}"""


def point(page, text, part, across=0.5):
    """A place on the screen, some way across a part of the card's text."""
    start = text.index(part)
    ends = [len(text[:at].encode("utf-16-le")) // 2 for at in (start, start + len(part))]
    box = page.evaluate(BOX, ends)
    return box["x"] + box["width"] * across, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def spans_in(client, project):
    [row] = client.export(project)
    return [(row["text"][start:end], name) for start, end, name in row["label"]]


def test_an_editor_goes_from_a_dump_to_a_worklist(embedded, open_page):
    page = open_page(embedded.owner)
    dump = (SAMPLES / "articles.xml").read_bytes()
    site = b"<siteinfo><base>https://en.wikipedia.org/wiki/Main_Page</base></siteinfo><page>"
    project = upload(page, "citation", dump.replace(b"<page>", site, 1), "articles.xml")
    start_labelling(page)
    sentence = shown_text(page)
    row = next(row for row in embedded.owner.export(project) if row["text"] == sentence)
    cited = [footnote for _, footnote in row["before"] + row["after"]].count("cited")
    expect(page.locator("#card .footnote")).to_have_count(cited)
    expect(page.locator("#card .paragraph")).to_contain_text(row["next"] or row["previous"])
    edit = page.get_by_role("link", name="Edit", exact=True).get_attribute("href")
    assert edit.startswith("https://en.wikipedia.org/w/index.php?title=")
    press(page, "1")
    wait_until_saved(page)
    page.get_by_role("link", name="Worklist").click()
    expect(page.locator(".worklist li").first).to_contain_text(sentence)
    assert sentence in page.locator("#wikitext").input_value()
    first = downloaded(page, page.get_by_role("link", name="Download CSV"))[0]
    assert (first["sentence"], first["listed_by"]) == (sentence, "editor")

    embedded.owner.settle(project)
    page.reload()
    page.get_by_role("link", name="Check the model’s picks").click()
    picks = []
    for key in "s21":
        picks.append(shown_text(page))
        press(page, key)
    wait_until_saved(page)
    page.get_by_role("link", name="Worklist").click()
    rows = downloaded(page, page.get_by_role("link", name="Download CSV"))
    listed = {row["sentence"]: row["listed_by"] for row in rows}
    assert [listed.get(pick) for pick in picks] == ["model", None, "editor"]


def test_a_rater_goes_from_essays_to_scores(embedded, open_page):
    page = open_page(embedded.owner)
    essays = [{"id": n, "text": f"Essay {n}.\n\nIts end."} for n in range(6)]
    project = upload(page, "essay", csv_bytes(essays))
    page.fill("[name=low]", "-2")
    page.fill("[name=high]", "12")
    start_labelling(page)
    page.get_by_role("link", name="Write the prompt and the rubric").click()
    page.locator("[name=row_descriptor]").first.fill("Outstanding")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**?saved")
    page.goto(f"/projects/{project}/label")
    expect(page.locator(".rubric")).to_contain_text("Outstanding")
    given = {}
    for keys, score in {"4": "4", "1 2": "12", "1 Enter": "1", "1 9 - 2": "-2", "o": ""}.items():
        given[shown_text(page).split(".")[0][-1]] = score
        press(page, keys)
    wait_until_saved(page)
    page.get_by_role("link", name="Scores").click()
    rows = downloaded(page, page.get_by_role("link", name="Download CSV"))
    assert {row["id"]: row["score"] for row in rows if row["scored_by"] == "human"} == given


def test_several_traits_are_saved_together_on_a_wide_scale(embedded, open_page):
    project = embedded.owner.create("essay", scale=[0, 60])
    embedded.owner.change(project, traits=["ideas", "style"])
    embedded.owner.load(project, [{"text": "An essay."}])
    page = open_page(embedded.owner, f"/projects/{project}/label")
    shown_text(page)
    press(page, "4 5 Enter")
    expect(page.get_by_text("Score every trait first")).to_be_visible()
    page.locator("[data-trait=style] input").fill("3")
    press(page, "Enter")
    wait_until_saved(page)
    assert embedded.owner.export(project)[0]["label"] == {"ideas": 45, "style": 3}


def test_an_annotator_marks_any_script_from_upload_to_export(embedded, open_page):
    family, renee = "👨‍👩‍👧", "Rene\u0301e"
    text = f"😀 {family} met {renee} Dupont\r\nin unOslo\r\nزار أحمد مدينة القاهرة\r\n我在北京工作"
    page = open_page(embedded.owner)
    project = upload(page, "entities", json.dumps({"text": text}).encode(), "texts.jsonl")
    page.fill("[name=labels]", "who\nwhere")
    start_labelling(page)
    assert shown_text(page) == text

    def at(part, across=0.5):
        return point(page, text, part, across)

    press(page, "ArrowRight ArrowRight 1 Escape")
    drag(page, at(renee), at("Dupont"))
    page.mouse.dblclick(*at("met"))
    page.mouse.click(*at("met"))
    page.mouse.dblclick(*at("أحمد"))
    press(page, "2")
    page.keyboard.down("Alt")
    drag(page, at("Oslo", 0.02), at("Oslo", 0.98))
    page.keyboard.up("Alt")
    drag(page, at("القاهرة", 0.8), at("القاهرة", 0.2))
    drag(page, at("北京", 0.1), at("北京", 0.9))
    lefts = [at(word)[0] for word in ("زار", "أحمد", "مدينة", "القاهرة")]
    assert lefts == sorted(lefts, reverse=True)
    marked = page.locator("#card mark").all_text_contents()
    press(page, "Enter u")
    assert page.locator("#card mark").all_text_contents() == marked
    press(page, "Enter")
    wait_until_saved(page)
    assert spans_in(embedded.owner, project) == [
        *((name, "who") for name in (family, f"{renee} Dupont")),
        *(("Oslo", "where"), ("أحمد", "who"), ("القاهرة", "where"), ("北京", "where")),
    ]


def test_spans_by_touch_and_by_keyboard_and_none_at_all(embedded, open_page):
    text = "Ana Mar saw Oslo"
    project = embedded.owner.create("entities", labels=["who", "where"])
    embedded.owner.load(project, [{"text": text}])
    phone = {"has_touch": True, "is_mobile": True, "viewport": {"width": 390, "height": 700}}
    page = open_page(embedded.owner, f"/projects/{project}/label", **phone)
    shown_text(page)
    for word in ("Ana", "Mar"):
        page.touchscreen.tap(*point(page, text, word))
    press(page, "ArrowRight ArrowRight ArrowRight Shift+ArrowRight 2 Enter")
    wait_until_saved(page)
    assert spans_in(embedded.owner, project) == [("Ana Mar", "who"), ("saw Oslo", "where")]
    press(page, "u ArrowRight Backspace Escape")
    page.touchscreen.tap(*point(page, text, "Oslo"))
    page.get_by_role("button", name="No entities").tap()
    wait_until_saved(page)
    assert spans_in(embedded.owner, project) == []


def test_a_file_that_is_labelled_already_says_what_to_do_next(embedded, open_page):
    page = open_page(embedded.owner)
    upload(page, "moderation", b"comment,outcome\nHello,ok\nGo away,rude\n")
    expect(page.get_by_text("No column of old decisions was found")).to_be_visible()
    upload(page, "classification", b"comment,Decision\nHello,ok\nGo away,rude\n")
    page.get_by_role("button", name="Import and start").click()
    expect(page.get_by_text("Every item has a label already")).to_be_visible()

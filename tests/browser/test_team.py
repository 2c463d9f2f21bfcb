import csv
import re

from playwright.sync_api import expect

from tests.browser.steps import shown_text, wait_until_saved


def score_all(page, scores):
    for _ in scores:
        page.keyboard.press(str(scores[shown_text(page)]))
    expect(page.get_by_text("All done")).to_be_visible()
    wait_until_saved(page)


def test_two_raters_and_a_reviewer_go_through_double_scoring_to_the_export(embedded, open_page):
    owner = embedded.owner
    project = owner.create("essay", scale=[1, 6])
    home = f"/projects/{project}"
    texts = ["Same", "Adjacent", "Third read", "Far apart"]
    owner.load(project, [{"text": text} for text in texts])
    admin = open_page(owner, f"{home}/settings/team")
    admin.get_by_label("People per item").fill("2")
    admin.get_by_label("Take the lower").check()
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text("Saved.")).to_be_visible()

    for name, scores in [("First rater", [3, 3, 2, 1]), ("Second rater", [3, 4, 5, 6])]:
        rater = open_page(embedded.colleague(owner, project, name), f"{home}/label")
        score_all(rater, dict(zip(texts, scores, strict=True)))

    page = open_page(embedded.colleague(owner, project, "Leader", "reviewer"), f"{home}/review")
    expect(page.get_by_role("link", name="Awaiting another read (2)")).to_be_visible()
    page.get_by_role("link", name="Label", exact=True).click()
    shown_text(page)
    expect(page.locator("#evidence")).to_be_hidden()
    score_all(page, {"Third read": 4, "Far apart": 3})
    page.get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("link", name="Start reviewing").click()
    assert shown_text(page) == "Far apart"
    expect(page.locator("#evidence thead th")).to_have_text(
        ["First rater", "Second rater", "Leader"]
    )
    expect(page.locator("#evidence mark")).to_have_text(["1", "6", "3"])
    page.keyboard.press("w")
    expect(page.locator("#history .badge")).to_have_text(["6"])
    page.keyboard.press("u")
    assert shown_text(page) == "Far apart"
    page.keyboard.press("2")
    expect(page.get_by_text("Nothing left to decide")).to_be_visible()
    wait_until_saved(page)

    with admin.expect_download() as download:
        admin.evaluate(f"location.href = '/api/v1{home}/export?format=csv'")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(row["text"], row["label"], row["source"]) for row in rows] == [
        ("Same", "3", "agreement"),
        ("Adjacent", "3", "median"),
        ("Third read", "4", "median"),
        ("Far apart", "2", "adjudication"),
    ]


def test_practice_shows_its_feedback_before_the_next_card(embedded, open_page):
    owner = embedded.owner
    project = owner.create()
    owner.load(project, [{"text": "You fool"}])
    assignment = owner.next(project)
    owner.act(assignment, "flag")
    item = re.search(r"start=(\d+)", owner.http.get(f"/projects/{project}/review").text)[1]
    owner.answer(assignment, "toxic")
    gold = {"practice": True, "feedback": "An insult."}
    owner.http.post(f"/projects/{project}/items/{item}/gold", data=gold)
    owner.load(project, [{"id": "next", "text": "Fine day"}])
    page = open_page(embedded.colleague(owner, project, "Newcomer"), f"/projects/{project}/label")
    assert shown_text(page) == "You fool"
    page.keyboard.press("1")
    expect(page.get_by_text("The right answer is: toxic")).to_be_visible()
    expect(page.get_by_text("An insult.")).to_be_visible()
    assert shown_text(page) == "You fool"
    page.keyboard.press("Enter")
    expect(page.locator("#card .text")).to_have_text("Fine day")
    expect(page.locator("#practice")).to_be_hidden()

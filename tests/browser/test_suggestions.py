import pytest
from playwright.sync_api import expect

from tests.browser.steps import shown_text, wait_until_saved
from tests.comments import comments, true_label


def rude(row):
    return true_label(row) == "toxic"


def last_word(row):
    return [[row["text"].rindex(" ") + 1, len(row["text"]), "number"]]


@pytest.mark.parametrize(
    ("preset", "settings", "label_of"),
    [
        ("classification", {}, true_label),
        ("essay", {"scale": [1, 2]}, lambda row: 1 if rude(row) else 2),
        ("entities", {"labels": ["number"]}, last_word),
    ],
)
def test_enter_accepts_a_suggestion(embedded, open_page, preset, settings, label_of):
    owner = embedded.owner
    project = owner.create(preset, audit_share=0, **settings)
    owner.change(project, suggestions=True)
    rows = [row | {"text": f"{row['text']} number {row['id']}"} for row in comments(70)]
    owner.load(project, rows)
    owner.label(project, label_of, 30)
    owner.round(project)
    page = open_page(owner, f"/projects/{project}/label")
    # A random share of the cards shows none.
    while (text := shown_text(page)) and not page.locator(".suggested").count():
        page.keyboard.press("s")
        expect(page.locator("#history")).to_contain_text(text[:60])
    shown = owner.next(project)
    assert shown["item"]["text"] == text and shown["suggestion"]
    page.keyboard.press("Enter")
    expect(page.locator("#history")).to_contain_text(text[:60])
    wait_until_saved(page)
    row = next(row for row in owner.export(project) if row["text"] == text)
    assert (row["label"], row["source"]) == (shown["suggestion"], "answer")

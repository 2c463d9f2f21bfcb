import json

from playwright.sync_api import expect


def test_a_reviewer_finds_labels_and_exports_items(embedded, open_page):
    owner = embedded.owner
    project = owner.create("entities", labels=["PER", "LOC"], blur=True)
    rows = [{"id": n, "text": f"Nothing to mark in line {n}"} for n in range(60)]
    rows.append({"id": 60, "text": "🚀 Ana\r\nleft Óslo", "label": [[12, 16, "LOC"]]})
    owner.load(project, json.dumps(rows).encode(), "rows.json")

    page = open_page(owner, f"/projects/{project}/items?q=NOTHING")
    expect(page.locator(".excerpt").first).not_to_have_css("filter", "none")
    page.get_by_label("Show the texts").check()
    expect(page.locator(".excerpt").first).to_have_css("filter", "none")
    page.get_by_role("link", name="Show more").click()
    expect(page.locator(".item-row")).to_have_count(60)
    page.get_by_label("Tick all that are shown").check()
    page.get_by_label("Label for the ticked items").select_option(label="No entities")
    page.get_by_role("button", name="Label the ticked items").click()
    expect(page.get_by_text("61 of 61 labelled")).to_be_visible(timeout=60_000)

    page.get_by_role("searchbox").fill("oslo")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="#60").click()
    page.get_by_role("button", name="Save (1)").click()
    page.get_by_text("a reviewer’s decision").wait_for()

    page.get_by_role("link", name="Data").click()
    page.get_by_label("Format").select_option("conll")
    page.get_by_role("button", name="Export", exact=True).click()
    page.get_by_text("CoNLL holds only tokens and tags").wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download Test.conll").click()
    assert "Óslo\tB-LOC" in download.value.path().read_text()

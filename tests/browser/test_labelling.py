import csv

import pytest
from playwright.sync_api import expect

from tests.browser.steps import shown_text, start_labelling, upload, wait_until_saved
from tests.client import csv_bytes
from tests.comments import comments, true_label


def answer_rightly(page):
    text = shown_text(page)
    page.keyboard.press("1" if true_label({"text": text}) == "ok" else "2")
    return text


def labels(client, project):
    return {
        row["text"]: row["label"] for row in client.export(project) if row["source"] == "answer"
    }


@pytest.fixture
def desk(embedded, open_page):
    """Opens the labelling screen of a new project. Returns the page and the project."""

    def open_(rows=None, **settings):
        project = embedded.owner.create(**settings)
        embedded.owner.ended(embedded.owner.start_import(project, rows or comments(60)))
        return open_page(embedded.owner, f"/projects/{project}/label"), project

    return open_


def test_a_moderator_goes_from_a_file_to_a_cleaned_file_with_a_colleague(embedded, open_page):
    rows = comments(40, wrong_share=0.3)
    page = open_page(embedded.owner)
    project = upload(page, "moderation", csv_bytes(rows))
    expect(page.get_by_label("Check them")).to_be_checked()
    expect(page.locator("[name=labels]")).to_have_value("ok\ntoxic")
    start_labelling(page)
    texts = [answer_rightly(page) for _ in range(10)]
    wait_until_saved(page)
    wrong = sum(row["given"] != true_label(row) for row in rows if row["text"] in texts)
    expect(page.locator("#tally dd")).to_have_text(["10", str(wrong)])

    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Create a link").click()
    expect(page.get_by_text("only on this computer")).to_be_visible()
    colleague = open_page(path=page.locator("#invitation").input_value())
    colleague.get_by_label("Name").fill("Colleague")
    colleague.get_by_label("New password").fill("a long password")
    colleague.keyboard.press("Enter")
    colleague.wait_for_url(f"**/projects/{project}/label")
    texts.append(answer_rightly(colleague))
    wait_until_saved(colleague)

    page.get_by_role("link", name="Data").click()
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        cleaned = list(csv.DictReader(file))
    assert [(row["given"], row["label"]) for row in cleaned] == [
        (row["given"], true_label(row) if row["text"] in texts else row["given"]) for row in rows
    ]


def test_a_refused_file_leads_back_to_its_preview(embedded, open_page):
    page = open_page(embedded.owner)
    project = upload(page, "classification", b"words,ruling\nfine day,ok\nyou fool,toxic\nhm,odd\n")
    page.get_by_label("Existing labels").select_option("ruling")
    expect(page.locator("[name=labels]")).to_have_value("odd\nok\ntoxic")
    page.locator("[name=labels]").fill("ok\ntoxic")
    page.get_by_role("button", name="Import and start").click()
    expect(page.get_by_text("Line 4: “odd” is not one of")).to_be_visible()
    assert embedded.owner.project(project)["labels"] == []
    page.get_by_role("link", name="Back to the preview").click()
    expect(page.get_by_label("Existing labels")).to_have_value("ruling")


def test_undo_skip_flag_and_history(embedded, desk):
    page, project = desk()
    first = shown_text(page)
    page.keyboard.press("1")
    page.keyboard.press("u")
    assert shown_text(page) == first
    page.keyboard.press("2")
    shown_text(page)
    page.keyboard.press("s")
    shown_text(page)
    page.keyboard.press("f")
    page.keyboard.type("1 is unclear\n")
    expect(page.locator("#history .badge")).to_have_text(["Flagged", "Skipped", "toxic"])
    page.reload()
    page.locator("#history button").last.click()
    expect(page.locator("#card .text")).to_have_text(first)
    expect(page.locator(".chosen")).to_contain_text("toxic")
    page.keyboard.press("1")
    expect(page.locator("#history .badge")).to_have_text(["ok", "Flagged", "Skipped"])
    assert labels(embedded.owner, project) == {first: "ok"}


def test_blur_and_rules(desk):
    page, _ = desk(blur=True, rules=["No insults", "No threats"])
    text = shown_text(page)
    expect(page.locator("#card .text")).not_to_have_css("filter", "none")
    page.keyboard.press("v")
    expect(page.locator("#card .text")).to_have_css("filter", "none")
    with page.expect_request(lambda request: request.post_data) as sent:
        page.keyboard.type("r21")
    assert (sent.value.post_data_json["value"], sent.value.post_data_json["rule"]) == ("ok", 2)
    expect(page.locator("#history li")).to_have_count(1)
    assert text not in page.locator("#history").text_content()
    expect(page.locator("#card .text")).not_to_have_css("filter", "none")


def test_texts_and_labels_stay_text(desk):
    text = "<img src=x onerror=alert(1)> {{ 7*7 }} </div>"
    page, _ = desk([{"text": text}], labels=["<b>a</b>", '"b"'], guidelines="<script>x</script>")
    assert shown_text(page) == text
    page.keyboard.press("1")
    expect(page.locator("#history .badge")).to_have_text("<b>a</b>")
    expect(page.locator(".side")).to_contain_text("<script>x</script>")
    expect(page.get_by_text("All done")).to_be_visible()


def test_fast_typing_puts_each_answer_on_the_card_that_was_shown(embedded, desk):
    page, project = desk()
    shown_text(page)
    typed = page.evaluate("""async () => {
      const typed = {};
      for (let press = 0; Object.keys(typed).length < 30; press++) {
        const card = document.querySelector("#card:not([hidden]) .text");
        if (card) typed[card.textContent] = press % 3 ? "ok" : "toxic";
        const key = press % 3 ? "1" : "2";
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        await new Promise((resume) => setTimeout(resume, 4));
      }
      return typed;
    }""")
    wait_until_saved(page)
    assert labels(embedded.owner, project) == typed


def test_answers_outlive_a_dropped_connection_and_a_closed_tab(embedded, desk):
    page, project = desk()
    shown_text(page)
    page.context.set_offline(True)
    texts = [answer_rightly(page) for _ in range(2)]
    expect(page.locator("[data-when=unsaved]")).to_have_text("Unsaved: 2")
    context = page.context
    page.close()
    assert labels(embedded.owner, project) == {}
    context.set_offline(False)
    page = context.new_page()
    page.goto(f"/projects/{project}/label")
    wait_until_saved(page)
    assert labels(embedded.owner, project) == {text: true_label({"text": text}) for text in texts}


def test_an_answer_outlives_an_ended_session(embedded, desk):
    page, project = desk()
    shown_text(page)
    page.context.clear_cookies()
    text = answer_rightly(page)
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Sign in").click()
    popup.value.get_by_label("Name").fill("admin")
    popup.value.get_by_label("Password").fill("a long password")
    popup.value.keyboard.press("Enter")
    wait_until_saved(page)
    assert list(labels(embedded.owner, project)) == [text]


def test_an_answer_is_kept_though_new_cards_are_refused(embedded, desk):
    page, project = desk()
    shown_text(page)
    sent = []
    page.on("request", lambda request: request.post_data and sent.append(request.method))
    answer_rightly(page)
    expect(page.locator("#history li")).to_have_count(1)
    assert sent == ["POST"]
    page.route("**/cards", lambda route: route.fulfill(status=403, json={"detail": "No more."}))
    text = answer_rightly(page)
    expect(page.get_by_text("No more.")).to_be_visible()
    assert sent == ["POST", "POST", "PUT"]
    assert labels(embedded.owner, project)[text] == true_label({"text": text})

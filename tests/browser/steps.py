"""What people do in the browser, for any preset."""

from playwright.sync_api import expect

expect.set_options(timeout=60_000)


def upload(page, preset, content, name="texts.csv"):
    """Starts a project from a file, and stops at the preview. Returns the project's id."""
    page.goto("/new-project")
    page.check(f"[name=preset][value={preset}]")
    page.set_input_files("[name=file]", {"name": name, "mimeType": "text/plain", "buffer": content})
    page.get_by_role("button", name="Continue").click()
    page.wait_for_url("**/preview")
    return int(page.url.split("/")[4])


def start_labelling(page):
    page.get_by_role("button", name="Import and start").click()
    page.wait_for_url("**/label")


def shown_text(page):
    expect(page.locator("#card")).to_be_visible()
    return page.locator("#card .text").text_content()


def wait_until_saved(page):
    expect(page.locator("[data-when=saved]")).to_be_visible()

"""Writes docs/screenshots/ from the sample projects: `python -m docs.screenshots`.

It needs the development dependencies, and Chromium on PATH.
"""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import shown_text
from tests.installation import Installation

FOLDER = Path(__file__).parent / "screenshots"
WINDOW = {"width": 1200, "height": 680}
LARGEST_BYTES = 120_000

# Stand-ins for a person's judgement of the samples.
SPAM = re.compile(
    r"\.example|[Oo]rder|offer|crypto|claim|casino|loans|Get rich|savings|Buy|job|Earn"
)
ABUSE = re.compile(r"^(?!Sorry|You make|Please|I think|Good).*(\b[Yy]our?\b|village idiot)")
CLAIM = re.compile(
    r"\d|said|blamed|accused|fortune|regard|ninety|most|believed|tripled|legend|Studies|third|bribes"
)


def moderate(text):
    return "3" if SPAM.search(text) else "2" if ABUSE.search(text) else "1"


def judge(text):
    return "1" if CLAIM.search(text) else "2"


def answer(page, count, key_for):
    for _ in range(count):
        key = key_for(shown_text(page))
        card = page.locator("#card").get_attribute("data-id")
        page.keyboard.press(key)
        expect(page.locator(f'#history [data-id="{card}"]')).to_be_visible()


def save(page, name):
    size = len(page.screenshot(path=FOLDER / f"{name}.png"))
    if size > LARGEST_BYTES:
        raise SystemExit(f"{name}.png takes {size:,} bytes; the limit is {LARGEST_BYTES:,}.")


def photograph(page, demo):
    projects = {project["preset"]: project["id"] for project in demo.api("GET", "/projects")}

    def visit(preset, screen):
        demo.settle(projects[preset])
        page.goto(f"/projects/{projects[preset]}/{screen}")

    visit("moderation", "label")
    answer(page, 12, moderate)
    while moderate(text := shown_text(page)) != "1" or len(text) < 60:
        answer(page, 1, moderate)
    save(page, "labelling")

    visit("citation", "label")
    answer(page, 22, judge)
    visit("citation", "citation")
    save(page, "worklist")

    visit("essay", "label")
    while len(shown_text(page)) < 350:
        answer(page, 1, lambda _: "s")
    save(page, "scoring")

    visit("entities", "label")
    while shown_text(page) and page.locator("#card mark").count() < 2:
        answer(page, 1, lambda _: "s")
    save(page, "entities")


def main():
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        tamis = Installation(Path(folder), encoder="none")
        try:
            tamis.start_web("demo")
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=tamis.url, viewport=WINDOW)
            page.goto(re.search(r"/welcome/\S+", tamis.log)[0])
            page.get_by_role("button", name="Open Tamis").click()
            page.wait_for_url("/")
            photograph(page, tamis.client(tamis.run("token", "demo")))
        finally:
            tamis.web.terminate()
            tamis.web.wait()


if __name__ == "__main__":
    main()

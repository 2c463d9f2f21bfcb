"""The main screens pass axe-core in light and dark, and fit a phone."""

import tomllib
from pathlib import Path

from playwright.sync_api import expect

from tamis.demo.loading import SAMPLES
from tests.browser.steps import shown_text, upload

AXE = (Path(__file__).parent / "vendor" / "axe-core-4.14.1.min.js").read_text(encoding="utf-8")
GRAVE_FINDINGS = """async (runOnly) =>
  (await axe.run({ resultTypes: ["violations"], ...(runOnly && { runOnly }) })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))"""
# The second look repeats only the rules that colour and width can change.
LOOKS = [
    ("light", 1280, None),
    ("dark", 360, ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]),
]


def faults(page, *paths):
    """Of the open page, or of each path."""
    found = []
    for path in paths or [None]:
        if path:
            assert page.goto(path).ok, path
        if page.locator(".desk").count():
            shown_text(page)
        # Evaluated, since the content security policy refuses an added script.
        page.evaluate(AXE)
        for scheme, width, rules in LOOKS:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 760})
            findings = page.evaluate(GRAVE_FINDINGS, rules)
            if page.evaluate("document.documentElement.scrollWidth") > width:
                findings.append("wider than the screen")
            found += [f"{page.url}, {scheme}: {finding}" for finding in findings]
    return found


def sample(client, preset):
    [description] = SAMPLES.glob(f"*-{preset}.toml")
    sample = tomllib.loads(description.read_text(encoding="utf-8"))
    required = {name: sample["settings"].get(name) for name in ("labels", "scale")}
    project = client.create(preset, **{name: value for name, value in required.items() if value})
    client.change(project, **sample["settings"])
    client.load(project, (SAMPLES / sample["file"]).read_bytes(), sample["file"])
    return project


def test_the_way_in_and_the_check_itself(embedded, open_page):
    stranger = open_page()
    assert not faults(stranger, "/sign-in")
    stranger.evaluate("document.querySelector('button').textContent = ''")
    assert "button-name" in faults(stranger)[0]
    page = open_page(embedded.owner)
    upload(page, "moderation", (SAMPLES / "comments.csv").read_bytes())
    assert not faults(page) + faults(page, "/", "/new-project", "/account")


def test_a_moderation_project(embedded, open_page):
    owner = embedded.owner
    project = sample(owner, "moderation")
    owner.label(project, lambda item: "ok", 5)
    owner.act(owner.next(project), "flag", note="Is this a threat?")
    owner.settle(project)
    page = open_page(owner)
    screens = ("", "/label", "/review", "/review/decide", "/items", "/model", "/people", "/data")
    screens += ("/settings", "/settings/advanced")
    assert not faults(page, *(f"/projects/{project}{screen}" for screen in screens))


def test_the_screens_of_the_other_presets(embedded, open_page):
    citation, essay, entities = (
        f"/projects/{sample(embedded.owner, preset)}"
        for preset in ("citation", "essay", "entities")
    )
    page = open_page(embedded.owner)
    found = faults(page, f"{citation}/label", f"{citation}/citation", f"{entities}/label")
    found += faults(page, f"{citation}/check/citation", f"{essay}/label", f"{essay}/essay")
    page.goto(page.locator(".essays a").first.get_attribute("href"))
    expect(page.locator(".rubric")).to_contain_text("A clear position")
    assert not found + faults(page)

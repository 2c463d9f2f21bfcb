"""Times a new user's way in the browser, from choosing a file to its first card.

    python -m benchmarks.first_answer FILE

FILE is a CSV with `id`, `text`, `given` and `split`. The server is `tamis demo`, just started, so
its workers are busy with the samples.
"""

import argparse
import re
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.campaign import read_rows
from tests.browser.steps import shown_text, start_labelling, upload, wait_until_saved
from tests.client import csv_bytes
from tests.installation import Installation


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    pool = [
        row for row in read_rows(parser.parse_args().file, "moderation") if row["split"] == "pool"
    ]
    content = csv_bytes([{name: row[name] for name in ("id", "text", "given")} for row in pool])
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        demo = Installation(Path(folder))
        demo.start_web("demo")
        try:
            page = browser.new_page(base_url=demo.url)
            page.goto(re.search(r"\S+/welcome/\S+", demo.log)[0])
            page.get_by_role("button", name="Open Tamis").click()
            page.wait_for_url(f"{demo.url}/")
            started = time.perf_counter()
            project = upload(page, "moderation", content)
            start_labelling(page)
            shown_text(page)
            print(f"{len(pool):,} rows: first card after {time.perf_counter() - started:.1f} s")
            page.keyboard.press("1")
            wait_until_saved(page)
            idle = page.request.get(f"/api/v1/projects/{project}").json()["idle"]
            print(f"First answer saved; encoding {'was over' if idle else 'was still going on'}")
        finally:
            demo.__exit__()


if __name__ == "__main__":
    main()

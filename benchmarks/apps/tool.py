"""What the comparison asks of each labelling tool."""

import os
import subprocess
from contextlib import ExitStack

import httpx
import psutil

from tests.servers import free_port, wait_until

PATIENCE = 1800
LABELS = ("ok", "toxic")
PASSWORD = "a long password 1"

# Runs in the page: from a key going down until another item's text is in the document.
_WATCH = """(selector) => {
  const text = () => document.querySelector(selector)?.textContent.trim();
  const now = () => performance.timeOrigin + performance.now();
  addEventListener("keydown", () => {
    sessionStorage.pressed ??= JSON.stringify([now(), text()]);
  }, true);
  new MutationObserver(() => {
    const [at, before] = JSON.parse(sessionStorage.pressed ?? "[]");
    if (at && text() && text() !== before) sessionStorage.took ??= now() - at;
  }).observe(document, { subtree: true, childList: true, characterData: true });
}"""


class Tool(ExitStack):
    """Has `start()`, `load(rows)` and `step()`; may have `export()`, `rounds()`, `open(page)`.

    It listens on loopback only, and leaving the `with` block stops it.
    """

    text_selector = keys = None

    def __init__(self, environments, folder):
        super().__init__()
        self.bin = environments / self.name / "bin"
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = self.enter_context(httpx.Client(base_url=self.url, timeout=PATIENCE))
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}

    def spawn(self, program, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [self.bin / program, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        self.callback(_stop, process)
        return process

    def call(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.status_code < 400, f"{self.name} {path}: {response.text[:500]}"
        return response

    def wait_for_server(self, process):
        def answers():
            assert process.poll() is None, (self.folder / "log").read_text()[-3000:]
            try:
                return self.http.get("/") is not None
            except httpx.TransportError:
                return False

        wait_until(answers, self.name, seconds=PATIENCE)

    def key_press_times(self, browser, count):
        """Milliseconds from the key that moves on, to the next text."""
        page = browser.new_page(base_url=self.url)
        page.route(lambda url: not url.startswith(self.url), lambda route: route.abort())
        page.add_init_script(f"({_WATCH})({self.text_selector!r})")
        self.open(page)
        times = []
        for _ in range(count):
            page.wait_for_selector(self.text_selector)
            page.wait_for_timeout(500)
            for key in self.keys[:-1]:
                page.keyboard.press(key)
                page.wait_for_timeout(300)
            page.evaluate("delete sessionStorage.pressed; delete sessionStorage.took")
            page.keyboard.press(self.keys[-1])
            page.wait_for_timeout(500)
            page.wait_for_selector(self.text_selector)
            times.append(
                float(wait_until(lambda: page.evaluate("sessionStorage.took"), "a text", 30))
            )
        page.close()
        return times


def _stop(process):
    if process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        process.kill()
        process.wait()

"""Tamis, embedded, with its defaults and with rounds running."""

import os
import time

from benchmarks.apps.pools import copy_features
from benchmarks.apps.tool import LABELS, PATIENCE, Tool
from tamis.projects.settings import Settings
from tests.installation import Installation
from tests.servers import wait_until


class Tamis(Tool):
    name = "tamis"
    text_selector, keys = "#card:not([hidden]) .text", ("1",)

    def start(self):
        self.installation = self.enter_context(Installation(self.folder))
        self.url, self.admin = self.installation.url, self.installation.admin(patience=PATIENCE)
        self.project = self.admin.create("classification", labels=LABELS)
        self.shown = None

    def prepare(self, rows):
        """No peer encodes its texts, so that is done beforehand and timed elsewhere."""
        folder = self.folder / f"data/projects/{self.project}/features"
        copy_features(folder, Settings.for_preset("classification"), rows)
        os.sync()

    def load(self, rows):
        self.labels = {row["id"]: row["label"] for row in rows}
        job = self.admin.start_import(
            self.project, [{"id": r["id"], "text": r["text"]} for r in rows]
        )
        assert self.admin.ended(job)["result"]["new"] == len(rows)

    def settle(self):
        self.admin.settle(self.project)

    def step(self):
        if self.shown:
            self.admin.answer(self.shown, self.labels[self.shown["item"]["external_id"]])
        self.shown = self.admin.next(self.project)

    def export(self):
        return self.admin.http.get(f"/api/v1/projects/{self.project}/export?format=jsonl").content

    def rounds(self):
        times = []
        for _ in range(5):
            self.settle()
            for _ in range(5):
                self.step()
            started = time.perf_counter()
            path = f"/jobs/{self.admin.api('POST', f'/projects/{self.project}/rounds')['id']}"
            wait_until(
                lambda path=path: self.admin.api("GET", path)["state"] == "done", "it", pause=0.02
            )
            times.append(time.perf_counter() - started)
        return times

    def open(self, page):
        page.context.add_cookies([self.installation.session_cookie(self.admin)])
        page.goto(f"/projects/{self.project}/label")

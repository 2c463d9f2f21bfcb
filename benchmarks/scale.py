"""Times a real server at one pool size, through the page, the API and the command line.

    python -m benchmarks.scale FILE --items 100000 [--way team] [--preset essay] [--only …]

FILE is a CSV with `text` and `label` (and `given` for moderation). Its rows are repeated to fill
the pool, and their features are copies of real ones.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.apps.pools import copy_features, repeated
from benchmarks.campaign import project_settings
from tamis.database.engine import reading, writing
from tamis.formats.write import WRITERS
from tamis.jobs.queues import Queue
from tamis.jobs.service import live_workers
from tamis.labelling.outside import add_answers
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tests.client import csv_bytes
from tests.installation import installed
from tests.servers import wait_until

PARTS = ("answers", "round", "crowd", "pages", "exports")
PAGES = (
    "",
    "/label",
    "/items",
    "/items?q=que",
    "/items/7",
    "/review",
    "/people",
    "/model",
    "/data",
)


def report(what, value, unit):
    print(f"{what:<58} {value:>9.{0 if value >= 100 else 2}f} {unit}", flush=True)


@contextmanager
def timed(what):
    started = time.perf_counter()
    yield
    report(what, time.perf_counter() - started, "s")


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


class Trial:
    def __init__(self, installation, options):
        self.installation, self.options = installation, options
        self.admin = installation.admin(patience=3600)
        self.rows = repeated(options.file, options.items)
        if options.preset == "essay":
            self.rows = [row | {"label": int(row["label"])} for row in self.rows]
        self.project = self.admin.create(
            options.preset, **project_settings(self.rows, options.preset)
        )
        self.home = f"/projects/{self.project}"

    def load(self):
        with reading() as db:
            project = db.get_one(Project, self.project)
        copy_features(project.folder / "features", project.settings, self.rows)
        os.sync()
        columns = ["id", "text", *["given"] * (self.options.preset == "moderation")]
        content = csv_bytes([{name: row[name] for name in columns} for row in self.rows])
        with timed("Import, CSV through the API"):
            assert (
                self.admin.ended(self.admin.start_import(self.project, content))["state"] == "done"
            )
        self.admin.settle(self.project)

    def truth(self, item):
        return self.rows[int(item["external_id"]) - 1]["label"]

    def step(self, person):
        """Answers the open assignment and gets the next. Returns the seconds that took."""
        assignment = getattr(person, "holds", None) or person.next(self.project)
        started = time.perf_counter()
        person.answer(assignment, self.truth(assignment["item"]))
        person.holds = person.next(self.project)
        return time.perf_counter() - started

    def answers(self):
        times = [self.step(self.admin) for _ in range(min(1000, len(self.rows) // 4))]
        report(
            "Answer and next, median, with rounds running", statistics.median(times) * 1000, "ms"
        )
        self.admin.settle(self.project)

    def round(self):
        def one_round():
            for _ in range(5):
                self.step(self.admin)
            post = partial(self.admin.api, "POST", f"{self.home}/rounds")
            taken = seconds(lambda: self.ended(post()))
            self.admin.settle(self.project)
            return taken

        report(
            "Quick round, request to end, median",
            statistics.median(one_round() for _ in range(5)),
            "s",
        )

    def ended(self, job):
        state = partial(self.admin.api, "GET", f"/jobs/{job['id']}")
        wait_until(lambda: state()["state"] == "done", "the job", seconds=600, pause=0.02)

    def crowd(self, size=50, answers_each=20):
        join = partial(self.installation.colleague, self.admin, self.project)
        people = [join(f"person {number}") for number in range(size)]

        def work(person):
            time.sleep(random.random())
            times = []
            for _ in range(answers_each):
                times.append(self.step(person))
                time.sleep(max(0, 1 - times[-1]))
            return times

        with ThreadPoolExecutor(size) as pool:
            times = np.concatenate(list(pool.map(work, people)))
        report(
            f"{size} annotators, answer and next, 99th percentile",
            np.quantile(times, 0.99) * 1000,
            "ms",
        )
        self.admin.settle(self.project)

    def store_answers(self):
        """Up to 100,000 more answers: two people on each item, who differ one time in ten."""
        rng, labels = random.Random(0), [row["label"] for row in self.rows[:1000]]
        ids = rng.sample(range(1, len(self.rows) + 1), min(50_000, len(self.rows) // 2))
        for start in range(0, len(ids), 1000):
            answers = [
                (
                    id_,
                    name,
                    rng.choice(labels) if rng.random() < 0.1 else self.rows[id_ - 1]["label"],
                )
                for id_ in ids[start : start + 1000]
                for name in ("Ana", "Ben")
            ]
            with writing() as db:
                add_answers(db, lock(db, self.project), answers)
        with timed(f"Quick round at {self.admin.project(self.project)['answers']:,} answers"):
            self.ended(self.admin.api("POST", f"{self.home}/rounds"))
        self.admin.settle(self.project)

    def pages(self):
        self.store_answers()
        extra = {"essay": ["/essay"], "moderation": ["/items?show=corrected"]}
        for page in (*PAGES, *extra.get(self.options.preset, [])):
            get = partial(self.admin.http.get, self.home + page)
            times = [seconds(lambda get=get: get().raise_for_status()) for _ in range(3)]
            report(
                f"Page {page or '/'}: first, then fastest of 3: {times[0] * 1000:.0f} ms,",
                min(times) * 1000,
                "ms",
            )

    def exports(self):
        kind = self.admin.project(self.project)["kind"]
        for name in (name for name, writer in WRITERS.items() if kind in writer.kinds):
            path = self.installation.folder / f"export{WRITERS[name].extension}"
            with (
                timed(f"Export, {name} through the API"),
                self.admin.http.stream("GET", f"/api/v1{self.home}/export?format={name}") as reply,
                path.open("wb") as file,
            ):
                file.writelines(reply.raise_for_status().iter_bytes())

    def memory(self):
        with reading() as db:
            [quick] = live_workers(db, Queue.QUICK)
        processes = {
            "web process": self.installation.web.pid,
            "quick worker": int(quick.name.split(":")[-1]),
        }
        for name, pid in processes.items():
            status = Path(f"/proc/{pid}/status").read_text()
            report(
                f"Peak memory, {name}", int(status.partition("VmHWM:")[2].split()[0]) / 1024, "MB"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--way", choices=["embedded", "team"], default="embedded")
    parser.add_argument("--preset", default="classification")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    options = parser.parse_args()
    print(f"{options.items:,} items from {options.file.name}, {options.preset}, {options.way}")
    with (
        tempfile.TemporaryDirectory() as folder,
        installed(Path(folder), options.way) as installation,
    ):
        os.environ.update(installation.environment)
        trial = Trial(installation, options)
        trial.load()
        for part in options.only:
            getattr(trial, part)()
        trial.memory()


if __name__ == "__main__":
    main()

"""One project on a real server, used in every way. Each part yields (what, figure) pairs."""

import gc
import io
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import numpy as np
import orjson

from benchmarks.apps.pools import copy_features
from benchmarks.campaign import project_settings
from tamis.config import config
from tamis.database.engine import reading, writing
from tamis.formats.write import save_table
from tamis.jobs.queues import Queue
from tamis.jobs.service import active_jobs, cancel, live_workers
from tamis.labelling.outside import add_answers
from tamis.pools.export import formats_for
from tamis.projects.locking import lock
from tamis.projects.models import Project
from tamis.projects.settings import Settings
from tamis.rounds.publishing import trail
from tamis_workers.jobs.encode import in_encoding_order
from tests.client import Client
from tests.installation import installed
from tests.servers import wait_until

PARTS = ("answers", "rounds", "pages", "crowd", "exports", "imports", "busy")

_CROWD, _CROWD_SECONDS = 50, 20
_ANSWERED = 50_000
_PAGES = (
    *("", "/label", "/quality", "/model", "/data", "/people", "/people/2", "/items", "/items/7"),
    *("/items?q=que", "/items?q=th", "/items?show=disagreement", "/items?show=doubt"),
    *("/review", "/review?list=second-look", "/review/decide", "/settings"),
)
_OWN_PAGES = {
    "classification": ("/settings/labels",),
    "moderation": ("/settings/labels", "/items?show=corrected"),
    "essay": ("/essay", "/essay?show=all"),
    "citation": ("/citation",),
}
_OWN_COLUMNS = {"moderation": ("given",), "citation": ("article", "section", "previous", "next")}


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def _check(reply):
    assert reply.is_success, f"{reply.url}: {reply.status_code}"


def _percentile_99(times):
    return float(np.quantile(times, 0.99)) * 1000


class PlainClient(Client):
    """Lighter than httpx, since the clients share their cores with the server."""

    def __init__(self, person):
        url = person.http.base_url
        self._connection = HTTPConnection(url.host, url.port)
        self._headers = {
            "Authorization": person.http.headers["Authorization"],
            "Content-Type": "application/json",
        }

    def api(self, method, path, json=None, params=None):
        return self._call(method, f"/api/v1{path}", json)

    def _call(self, method, path, json):
        self._connection.request(method, path, orjson.dumps(json), self._headers)
        reply = self._connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content
        return orjson.loads(content)


class ScreenClient(PlainClient):
    """Makes the labelling screen's call, which takes the answer along and brings three cards."""

    _unsent = None

    def answer(self, assignment, value):
        self._unsent = {"id": assignment["id"], "value": value, "revision": time.time_ns() // 10**6}

    def next(self, project):
        news = self._call("POST", f"/projects/{project}/cards", self._unsent)
        assert not self._unsent or news["saved"]["state"] == "answered"
        card = news["cards"][0]
        return {"id": card["id"], "item": {"external_id": card["text"].rpartition(" ")[2]}}


class Trial:
    def __init__(self, installation, way, preset, rows):
        self.installation, self.way, self.preset, self.rows = installation, way, preset, rows
        self.admin = installation.admin(patience=3600)
        self.project = self._create()
        self.home = f"/projects/{self.project}"
        gc.freeze()  # Or collecting, with a million rows to look through, would be timed too.

    def _create(self, **settings):
        return self.admin.create(
            self.preset, **project_settings(self.rows, self.preset), **settings
        )

    def _stored(self):
        with reading() as db:
            return db.get_one(Project, self.project)

    def _file(self, format, count=None):
        columns, file = ["id", "text", *_OWN_COLUMNS.get(self.preset, ())], io.BytesIO()
        cells = [[row[name] for name in columns] for row in self.rows[:count]]
        save_table(file, format, columns, (cells[n : n + 1000] for n in range(0, len(cells), 1000)))
        return file.getvalue(), f"texts.{format}"

    def _finish(self, job):
        def is_done():
            state = self.admin.api("GET", f"/jobs/{job['id']}")
            assert state["state"] != "failed", state["error"]
            return state["state"] == "done"

        # Asking every 20 ms would take a part of a core from a long job.
        started = time.perf_counter()
        while not is_done():
            waited = time.perf_counter() - started
            assert waited < 3600, "Gave up waiting for the job"
            time.sleep(max(0.02, waited / 50))

    def _import(self, project, format):
        content, name = self._file(format)
        return seconds(lambda: self._finish(self.admin.start_import(project, content, name)))

    def _stop_jobs(self, project):
        def stopped():
            with writing() as db:
                lock(db, project)
                return not [cancel(db, job) for job in active_jobs(db, project)]

        wait_until(stopped, "the jobs to stop", seconds=600)

    def _round(self):
        taken = seconds(lambda: self._finish(self.admin.api("POST", f"{self.home}/rounds")))
        self.admin.settle(self.project)
        return taken

    def _truth(self, assignment):
        return self.rows[int(assignment["item"]["external_id"]) - 1]["label"]

    def _step(self, person):
        """Answers the open assignment and gets the next. Returns the seconds that took."""
        assignment = getattr(person, "holds", None) or person.next(self.project)
        started = time.perf_counter()
        person.answer(assignment, self._truth(assignment))
        person.holds = person.next(self.project)
        return time.perf_counter() - started

    def _encoded(self):
        """In the order of real encoding. Of a large pool, only a part gets word vectors."""
        ids = in_encoding_order(np.arange(len(self.rows)) + 1)
        if self.preset != "entities":
            return ids
        length = np.mean([len(self.rows[id_ - 1]["text"]) for id_ in ids[:200]])
        return ids[: int(config().max_tagged_characters / length) + _ANSWERED + 3000]

    def _load(self):
        settings = Settings.for_preset(self.preset, **project_settings(self.rows, self.preset))
        folder = self.installation.folder / f"data/projects/{self.project}/features"
        copy_features(folder, settings, self.rows, self._encoded())
        os.sync()
        taken = self._import(self.project, "csv")
        self.admin.settle(self.project)
        return taken

    def load(self):
        yield "Import csv, API (s)", self._load()
        with reading() as db:
            yield "First round after the import (s)", trail(db, self._stored())[0].seconds

    def answers(self):
        """In turns with a small installation, since the speed of shared cores drifts."""
        with installed(self.installation.folder / "small", self.way) as installation:
            small = Trial(installation, self.way, self.preset, self.rows[:10_000])
            small._load()
            times = {self: [], small: []}
            for trial in [self, small] * 5:
                times[trial] += [trial._step(trial.admin) for _ in range(200)]
                trial.admin.settle(trial.project)
        yield "Answer and next, median (ms)", median(times[self]) * 1000
        yield "Against 10,000 items (times)", median(times[self]) / median(times[small])

    def rounds(self):
        times = []
        for _ in range(1000 - self._stored().answers):
            self._step(self.admin)
        self.admin.settle(self.project)
        time.sleep(2)
        for _ in range(5):
            for _ in range(5):
                self._step(self.admin)
            times.append(self._round())
        yield "Quick round at 1,000 answers (s)", median(times)

    @cached_property
    def _colleagues(self):
        join = partial(self.installation.colleague, self.admin, self.project)
        return [join(f"person {number}") for number in range(_CROWD)]

    def _crowd(self, client):
        """Each answers once a second. A late reply counts against the answers that it delays."""

        def work(person):
            person.holds = person.next(self.project)
            times = []
            for due in started + random.random() + np.arange(_CROWD_SECONDS):
                time.sleep(max(0, due - time.perf_counter()))
                self._step(person)
                times.append(time.perf_counter() - due)
            return times

        people = list(map(client, self._colleagues))
        started = time.perf_counter() + 2
        with ThreadPoolExecutor(_CROWD) as pool:
            times = np.concatenate(list(pool.map(work, people)))
        self.admin.settle(self.project)
        return _percentile_99(times)

    def crowd(self):
        yield f"{_CROWD} annotators, API, 99th percentile (ms)", self._crowd(PlainClient)
        yield f"{_CROWD} annotators, screen, 99th percentile (ms)", self._crowd(ScreenClient)

    def _store_answers(self):
        """Up to 100,000 more: two people on each item, each wrong up to one time in ten."""
        rng, labels = random.Random(0), [row["label"] for row in self.rows[:1000]]
        labels = [[]] if self.preset == "entities" else labels
        ids = rng.sample(self._encoded().tolist(), min(_ANSWERED, len(self.rows) // 2))
        for start in range(0, len(ids), 1000):
            answers = [
                (id_, name, rng.choice(labels) if slips else self.rows[id_ - 1]["label"])
                for id_ in ids[start : start + 1000]
                for name, slips in (("Ana", rng.random() < 0.1), ("Ben", rng.random() < 0.1))
            ]
            with writing() as db:
                add_answers(db, lock(db, self.project), answers)

    def pages(self):
        self._store_answers()
        time.sleep(2)  # Or the round would take these for a busy team, and spare a core.
        yield "Quick round with the stored answers (s)", self._round()
        for page in (*_PAGES, *_OWN_PAGES.get(self.preset, ())):
            get = partial(self.admin.http.get, self.home + page)
            times = [seconds(lambda get=get: _check(get())) for _ in range(3)]
            yield f"Page {page or '/'}, slowest of 3 (ms)", max(times) * 1000

    def exports(self):
        def download(query):
            path = f"/api/v1{self.home}/export?{query}"
            with self.admin.http.stream("GET", path) as reply:
                _check(reply)
                assert sum(map(len, reply.iter_bytes()))

        def from_page():
            form = {"rows": "labels", "format": "csv"}
            self.admin.http.post(f"{self.home}/exports", data=form)
            self.admin.settle(self.project)
            _check(self.admin.http.get(f"{self.home}/exports/latest"))

        for format in formats_for(self._stored()):
            yield f"Export {format}, API (s)", seconds(partial(download, f"format={format}"))
        yield "Export every answer, API (s)", seconds(partial(download, "rows=answers"))
        yield "Export csv, page (s)", seconds(from_page)
        run = self.installation.run
        yield "Export csv, command (s)", seconds(partial(run, "export", self.project, "out.csv"))

    def _from_page(self, format):
        content, name = self._file(format)
        http, project = self.admin.http, self._create()
        started = time.perf_counter()
        sent = http.post(f"/projects/{project}/imports", files={"file": (name, content)})
        preview = sent.headers["location"]
        yield f"Preview {format} (s)", seconds(lambda: _check(http.get(preview)))
        assert http.post(preview.removesuffix("/preview")).is_redirect
        wait_until(lambda: self.admin.project(project)["items"] == len(self.rows), "it", 3600)
        yield f"Import {format}, page (s)", time.perf_counter() - started
        self._stop_jobs(project)

    def imports(self):
        yield from self._from_page("csv")
        yield from self._from_page("xlsx")
        content, name = self._file("csv")
        (self.installation.folder / name).write_bytes(content)
        command = partial(self.installation.run, "import", other := self._create(), name)
        yield "Import csv, command (s)", seconds(command)
        self._stop_jobs(other)

    def _labelling_during(self, project, kind):
        """Ten answers a second while another project has such a job, for up to 15 seconds."""

        def is_on():
            with reading() as db:
                return any(job.kind == kind and job.claim for job in active_jobs(db, project))

        wait_until(is_on, kind, seconds=600, pause=0.02)
        times = []
        while len(times) < 150 and (not times or is_on()):
            times.append(self._step(self.admin))
            time.sleep(0.1)
        return _percentile_99(times)

    def busy(self):
        what = "Answer and next during {}, 99th percentile (ms)".format
        self.admin.start_import(other := self._create(), *self._file("csv"))
        yield what("an import"), self._labelling_during(other, "import_file")
        yield what("encoding"), self._labelling_during(other, "encode")
        self._stop_jobs(other)
        self.admin.load(other := self._create(), *self._file("csv", 300))
        self.admin.label(other, lambda item: self._truth({"item": item}), 200)
        self.admin.change(other, learner="fine-tune")
        yield what("fine-tuning"), self._labelling_during(other, "round")
        self._stop_jobs(other)

    def _quick_workers(self):
        with reading() as db:
            return {int(worker.name.split(":")[-1]) for worker in live_workers(db, Queue.QUICK)}

    def restart(self):
        times = [self._cold_round() for _ in range(3)]
        yield "Quick round after a restart, from disk, median (s)", median(times)
        yield "Slowest of those 3 (s)", max(times)

    def _cold_round(self):
        """A new worker's round, with none of the project's files in the system's cache."""
        self.admin.settle(self.project)  # A round that died with its worker would be timed too.
        installation, [old] = self.installation, self._quick_workers()
        os.kill(old, signal.SIGKILL)
        if self.way == "team":
            installation.workers.append(installation.start_worker("quick"))
        wait_until(lambda: self._quick_workers() - {old}, "a new worker")
        os.sync()
        for path in filter(Path.is_file, self._stored().folder.rglob("*")):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        time.sleep(15)  # A virtual machine gives free memory back, and is slow to regain it.
        return self._round()

    def memory(self):
        [quick] = self._quick_workers()
        pids = {"web process": self.installation.web.pid, "quick worker": quick}
        for name, pid in pids.items():
            status = Path(f"/proc/{pid}/status").read_text()
            yield f"Peak memory, {name} (MB)", int(status.partition("VmHWM:")[2].split()[0]) / 1024

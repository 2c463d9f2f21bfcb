"""The peers, each with its embedded default, driven by the calls that its own pages make."""

import json
import re

from benchmarks.apps.tool import LABELS, PASSWORD, PATIENCE, Tool
from tests.client import csv_bytes
from tests.servers import wait_until


class Doccano(Tool):
    name = "doccano"
    text_selector, keys = ".v-card__text.title", ("a", "ArrowRight")

    def start(self):
        self.environment |= {"DOCCANO_HOME": str(self.folder), "SECRET_KEY": PASSWORD}
        for command in (["init"], ["createuser", "--username", "admin", "--password", PASSWORD]):
            assert self.spawn("doccano", *command).wait() == 0
        self.spawn("doccano", "task")
        # Its `webserver` command runs this same app, but on every address.
        gunicorn = (
            "import sys, backend.cli as c; from gunicorn.app.wsgiapp import run;"
            f"sys.argv[1:] = ['-b127.0.0.1:{self.port}', '-w2', '--chdir', c.base, 'config.wsgi'];"
            "run()"
        )
        self.wait_for_server(self.spawn("python", "-c", gunicorn))
        self.call("POST", "/v1/auth/login/", json={"username": "admin", "password": PASSWORD})
        self.http.headers["X-CSRFToken"] = self.http.cookies["csrftoken"]
        kind = {
            "project_type": "DocumentClassification",
            "resourcetype": "TextClassificationProject",
        }
        project = kind | {"name": "Trial", "description": "-", "single_class_classification": True}
        self.project = self.call("POST", "/v1/projects", json=project).json()["id"]
        self.home, self.offset = f"/v1/projects/{self.project}", 0
        for name, key in zip(LABELS, "ab", strict=True):
            label = {"text": name, "suffix_key": key}
            self.label = self.call("POST", f"{self.home}/category-types", json=label).json()["id"]

    def _finish(self, started):
        task = started.json()["task_id"]
        status = f"/v1/tasks/status/{task}"
        wait_until(lambda: self.call("GET", status).json()["ready"], "doccano", PATIENCE, 0.1)
        return task

    def load(self, rows):
        files = {"filepond": ("texts.csv", csv_bytes([{"text": row["text"]} for row in rows]))}
        upload = self.call("POST", "/v1/fp/process/", files=files).text
        options = {"uploadIds": [upload], "format": "CSV", "task": "DocumentClassification"}
        self._finish(self.call("POST", f"{self.home}/upload", json=options | {"encoding": "utf_8"}))
        assert self._next()["count"] == len(rows)

    def _next(self):
        page = self.call("GET", f"{self.home}/examples?limit=1&offset={self.offset}").json()
        self.shown, self.offset = page["results"][0]["id"], self.offset + 1
        return page

    def step(self):
        self.call(
            "POST", f"{self.home}/examples/{self.shown}/categories", json={"label": self.label}
        )
        self._next()

    def export(self):
        task = self._finish(self.call("POST", f"{self.home}/download", json={"format": "JSONL"}))
        return self.call("GET", f"{self.home}/download?taskId={task}").content

    def open(self, page):
        cookies = self.http.cookies.items()
        page.context.add_cookies([{"name": n, "value": v, "url": self.url} for n, v in cookies])
        page.goto(f"/projects/{self.project}/text-classification?page={self.offset + 1}")


class LabelStudio(Tool):
    name = "label-studio"

    def start(self):
        self.environment |= {
            "COLLECT_ANALYTICS": "false",
            "LATEST_VERSION_CHECK": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
            "FEATURE_FLAGS_OFFLINE": "true",
            "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
        }
        token = "a" * 40
        where = ["--internal-host", "127.0.0.1", "--port", self.port, "--data-dir", self.folder]
        who = ["--username", "a@example.org", "--password", PASSWORD, "--user-token", token]
        self.wait_for_server(self.spawn("label-studio", "start", "--no-browser", *where, *who))
        self.http.headers["Authorization"] = f"Token {token}"
        choices = "".join(f'<Choice value="{label}"/>' for label in LABELS)
        question = f'<Choices name="c" toName="t">{choices}</Choices>'
        view = f'<View><Text name="t" value="$text"/>{question}</View>'
        project = self.call("POST", "/api/projects", json={"title": "Trial", "label_config": view})
        self.home = f"/api/projects/{project.json()['id']}"
        self.shown = None

    def load(self, rows):
        self.call("POST", f"{self.home}/import", json=[{"text": row["text"]} for row in rows])

    def step(self):
        if self.shown:
            choice = {
                "from_name": "c",
                "to_name": "t",
                "type": "choices",
                "value": {"choices": ["ok"]},
            }
            self.call("POST", f"/api/tasks/{self.shown}/annotations", json={"result": [choice]})
        self.shown = self.call("GET", f"{self.home}/next").json()["id"]

    def export(self):
        return self.call(
            "GET", f"{self.home}/export?exportType=JSON&download_all_tasks=true"
        ).content


class Potato(Tool):
    """It reads its items as it starts, so that start is its import."""

    name = "potato"
    text_selector, keys = "#text-content", ("1", "ArrowRight")
    settings = {}  # noqa: RUF012

    def start(self):
        self.steps = 0

    def load(self, rows):
        lines = (json.dumps({"id": row["id"], "text": row["text"]}) + "\n" for row in rows)
        (self.folder / "texts.jsonl").write_text("".join(lines))
        scheme = {"annotation_type": "radio", "name": "c", "description": "-", "labels": LABELS}
        settings = self.settings | {
            "annotation_task_name": "Trial",
            "task_dir": ".",
            "output_annotation_dir": "out",
            "data_files": ["texts.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "user_config": {"allow_all_users": True},
            "annotation_schemes": [scheme | {"sequential_key_binding": True}],
        }
        (self.folder / "config.yaml").write_text(json.dumps(settings))
        where = ["--host", "127.0.0.1", "--port", self.port]
        self.wait_for_server(self.spawn("potato", "start", "config.yaml", *where))
        self.shown = None

    def step(self):
        if self.shown:
            label = LABELS[self.steps % 2]
            answer = {"instance_id": self.shown, "annotations": {f"c:{label}": label}}
            self.call("POST", "/updateinstance", json=answer)
            page = self.call(
                "POST", "/annotate", json={"action": "next_instance"}, follow_redirects=True
            )
        else:
            person = {"email": "admin", "pass": PASSWORD, "action": "signup"}
            page = self.call("POST", "/register", data=person, follow_redirects=True)
        field = re.search(r'<input[^>]*id="instance_id"[^>]*>', page.text)[0]
        shown = re.search(r'value="([^"]*)"', field)[1]
        assert shown != self.shown
        self.shown, self.steps = shown, self.steps + 1

    def open(self, page):
        cookies = self.http.cookies.items()
        page.context.add_cookies([{"name": n, "value": v, "url": self.url} for n, v in cookies])
        page.goto("/annotate")


class LearningPotato(Potato):
    """With active learning on, it logs how long each round took."""

    text_selector = None
    settings = {  # noqa: RUF012
        "assignment_strategy": "active_learning",
        "active_learning": {"enabled": True, "update_frequency": 20, "schema_names": ["c"]},
    }

    def rounds(self):
        def logged():
            return re.findall(r"duration: ([\d.]+)s", (self.folder / "log").read_text())

        return list(map(float, wait_until(logged, "a round")))

"""The HTTP API as a script would use it, for tests and benchmarks."""

import csv
import io
import json


def csv_bytes(rows):
    """Rows are dictionaries with the same keys."""
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


class Client:
    """One person. `wait(condition)` lets jobs run until the condition holds."""

    def __init__(self, http, wait):
        self.http, self.wait = http, wait

    def api(self, method, path, **options):
        response = self.http.request(method, f"/api/v1{path}", **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def create(self, preset="classification", **settings):
        if preset in ("classification", "moderation"):
            settings.setdefault("labels", ["ok", "toxic"])
        return self.api("POST", "/projects", json={"name": "Test", "preset": preset} | settings)[
            "id"
        ]

    def project(self, project):
        return self.api("GET", f"/projects/{project}")

    def change(self, project, **settings):
        return self.api("PATCH", f"/projects/{project}/settings", json=settings)

    def start_import(self, project, content, name="texts.csv", **form):
        content = csv_bytes(content) if isinstance(content, list) else content
        files = {"file": (name, content)}
        return self.api("POST", f"/projects/{project}/imports", files=files, data=form)

    def ended(self, job):
        def look():
            state = self.api("GET", f"/jobs/{job['id']}")
            return state["state"] not in ("queued", "running") and state

        return self.wait(look)

    def settle(self, project):
        self.wait(lambda: self.project(project)["idle"])

    def load(self, project, content, name="texts.csv", **form):
        """Imports a file that must be good, and waits for all that follows."""
        job = self.ended(self.start_import(project, content, name, **form))
        assert job["state"] == "done", job["error"]
        self.settle(project)
        return job["result"]

    def next(self, project, **query):
        return self.api("POST", f"/projects/{project}/next", params=query)

    def answer(self, assignment, value, **more):
        body = {"value": value} | more
        return self.api("PUT", f"/assignments/{assignment['id']}/answer", json=body)

    def act(self, assignment, action, **body):
        return self.api("POST", f"/assignments/{assignment['id']}/{action}", json=body)

    def label(self, project, oracle, count=10**9):
        """Answers with `oracle(item)` until done. Returns the assignments."""
        done = []
        while len(done) < count and (assignment := self.next(project)):
            self.answer(assignment, oracle(assignment["item"]))
            done.append(assignment)
        return done

    def round(self, project):
        job = self.ended(self.api("POST", f"/projects/{project}/rounds"))
        assert job["state"] == "done", job["error"]
        self.settle(project)

    def export(self, project):
        response = self.http.get(f"/api/v1/projects/{project}/export?format=jsonl")
        assert response.is_success, response.text
        return [json.loads(line) for line in response.content.splitlines()]

    def invite(self, project, colleague, role="annotator"):
        page = self.http.post(f"/projects/{project}/invitations", data={"role": role}).text
        secret = page.partition("/welcome/")[2].partition('"')[0]
        assert colleague.http.post(f"/welcome/{secret}").status_code == 303
        return colleague

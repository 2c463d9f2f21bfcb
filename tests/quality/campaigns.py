"""Live projects on made-up files whose every right answer is known."""

from tamis.database.engine import reading
from tamis.learning.evaluation.metrics import metric
from tamis.projects.models import Project


class Campaign:
    def __init__(self, site, preset, rows, *, columns=("text",), **settings):
        self.admin, self.columns, self.truth = site.admin, columns, {}
        self.id = self.admin.create(preset, **settings)
        self.load(rows)

    def load(self, rows, columns=None, **form):
        named = {str(len(self.truth) + number): row for number, row in enumerate(rows)}
        self.truth |= {name: row["label"] for name, row in named.items()}
        columns = columns or self.columns
        table = [{"id": name} | {c: row[c] for c in columns} for name, row in named.items()]
        self.admin.load(self.id, table, **form)

    def label(self, *steps):
        """Lets the model catch up after each step."""
        for count in steps:
            self.admin.label(self.id, lambda item: self.truth[item["external_id"]], count)
            self.admin.settle(self.id)
        return self.quality()

    def change(self, **settings):
        self.admin.change(self.id, **settings)
        self.admin.settle(self.id)
        return self.quality()

    def quality(self):
        return self.admin.api("GET", f"/projects/{self.id}/quality")

    def page(self, path=""):
        response = self.admin.http.get(f"/projects/{self.id}{path}")
        assert response.status_code == 200
        return " ".join(response.text.split())

    def project(self):
        with reading() as db:
            return db.get_one(Project, self.id)

    def true_figure(self):
        """The serving model's metric on the whole pool."""
        rows, settings = self.admin.export(self.id), self.project().settings
        truth = settings.kind.to_array([self.truth[row["id"]] for row in rows])
        suggested = settings.kind.to_array([row["suggestion"] for row in rows])
        return metric(settings.task, truth, suggested)

"""What the tests of deep rounds, challengers and the Model page share."""

import html
import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from tamis.database.engine import reading
from tamis.jobs.models import Job
from tamis.projects.models import Project
from tamis.rounds.models import QueueEntry, Round
from tests.comments import comments, true_label
from tests.tiny_models import tiny_bert

_FOLDER = TemporaryDirectory()
PRESETS = {
    "class": ("classification", {}),
    "score": ("essay", {"scale": [0, 3]}),
    "spans": ("entities", {"labels": ["place"]}),
}


@cache
def tiny():
    words = [" ".join(w for w in row["text"].split() if w.isalpha()) for row in comments(100)]
    return tiny_bert(Path(_FOLDER.name, "tiny"), [*words, "ok toxic this text is"], layers=1)


def deep_options(**more):
    return {"encoder": tiny(), "epochs": 2} | more


def right_value(kind):
    def spans(item):
        at = item["text"].find("park")
        return [[at, at + 4, "place"]] if at >= 0 else []

    def score(item):
        return 2 * (true_label(item) == "ok") + ("park" in item["text"])

    return {"class": true_label, "score": score, "spans": spans}[kind]


def started(admin, kind="class", items=60, labels=24, **settings):
    """A project whose first items came labelled, and whose first round has ended."""
    preset, needed = PRESETS[kind]
    project = admin.create(preset, audit_share=0, **needed, **settings)
    rows = comments(items)
    for row in rows[:labels]:
        row["label"] = right_value(kind)(row)
    admin.load(project, "\n".join(map(json.dumps, rows)).encode(), "texts.jsonl")
    return project


def serving(project):
    with reading() as db:
        found = db.get(Round, db.get_one(Project, project).round_id)
        found.settings  # noqa: B018
        return found


def queue(project):
    with reading() as db:
        entries = select(QueueEntry.item_id).where(QueueEntry.project_id == project)
        return db.scalars(entries.order_by(QueueEntry.rank)).all()


def jobs(kind):
    with reading() as db:
        return db.scalars(select(Job).where(Job.kind == kind).order_by(Job.id)).all()


def page(client, path):
    response = client.http.get(path)
    assert response.status_code == 200, response.text
    return html.unescape(response.text)


def post(client, path, **options):
    response = client.http.post(path, **options)
    assert response.status_code == 303, response.text

"""Plays an annotator through the HTTP API of a real server, answering from a hidden label column.

    python -m benchmarks.campaign FILE PRESET --budgets 500 [--way team] [--repeats 5]

The file has `id`, `text`, `label` and `split` (pool or test). Only the pool is imported, without
its labels. Budgets count items, or words for entities. Test rows go through the predict call.
"""

import argparse
import csv
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from tamis.learning.evaluation.metrics import metric
from tamis.projects.settings import Settings
from tests.installation import installed

CONTEXT = ("previous", "next", "section", "article")
ROUND_EVERY = {"essay": 16, "entities": 500}


def read_rows(path, preset):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file))
    for row in rows if preset == "essay" else ():
        row["label"] = int(row["label"])
    return rows


def project_settings(rows, preset):
    labels = [row["label"] for row in rows]
    if preset == "essay":
        return {"scale": [min(labels), max(labels)]}
    if preset == "entities":
        labels = [name for spans in labels for _, _, name in spans]
    return {"labels": sorted(set(labels))}


def score(admin, project, settings, test, shown):
    predicted = []
    for start in range(0, len(test), 100):
        items = [{k: row[k] for k in shown if k in row} for row in test[start : start + 100]]
        reply = admin.api("POST", f"/projects/{project}/predict", json={"items": items})
        predicted += [prediction["value"] for prediction in reply["predictions"]]
    kind = settings.kind
    return metric(
        settings.task, kind.to_array([r["label"] for r in test]), kind.to_array(predicted)
    )


def campaign(admin, rows, options):
    """Yields, at each budget, the wrong labels found and the metric on the test rows."""
    preset = options.preset
    shown = ("text",) if options.text_only else ("text", *CONTEXT)
    columns = ("id", *shown, *(["given"] if preset == "moderation" else []))
    pool = {str(row["id"]): row for row in rows if row["split"] == "pool"}
    choices = project_settings(rows, preset) | {"language": options.language, "audit_share": 0}
    project = admin.create(preset, **choices)
    admin.load(project, [{k: row[k] for k in columns if k in row} for row in pool.values()])
    test = [row for row in rows if row["split"] == "test"]
    spent = since_round = found = 0
    for budget in options.budgets:
        while spent < budget and (assignment := admin.next(project)):
            row = pool[assignment["item"]["external_id"]]
            admin.answer(assignment, row["label"])
            found += row.get("given", row["label"]) != row["label"]
            cost = len(row["text"].split()) if preset == "entities" else 1
            spent, since_round = spent + cost, since_round + cost
            if since_round >= ROUND_EVERY.get(preset, 50) or spent >= budget:
                admin.round(project)
                since_round = 0
        yield found, score(admin, project, Settings.for_preset(preset, **choices), test, shown)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("preset")
    parser.add_argument("--budgets", type=int, nargs="+", required=True)
    parser.add_argument("--way", choices=["embedded", "team"], default="embedded")
    parser.add_argument("--language", default="en")
    parser.add_argument("--text-only", action="store_true")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    rows, started = read_rows(options.file, options.preset), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, installed(Path(folder), options.way) as site:
        admin = site.admin(patience=3600)
        runs = [list(campaign(admin, rows, options)) for _ in range(options.repeats)]
    for budget, (found, figure) in zip(options.budgets, np.mean(runs, axis=0), strict=True):
        wrong = f", {found:g} wrong labels found" if options.preset == "moderation" else ""
        print(f"{options.file.name} ({options.way}) at {budget}: metric {figure:.3f}{wrong}")
    print(f"{options.repeats} run(s) in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()

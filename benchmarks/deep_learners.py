"""Trains one deep learner on a random draw from a labelled file, and measures it.

    python benchmarks/deep_learners.py citations-ca.csv --preset citation --language ca \
        --learner pet --labels 100 --balanced --option only_pattern=1

The file (CSV or JSON Lines) has the columns `text`, `label` and `split` (`pool` or `test`).
"""

import argparse
import csv
import json
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tamis.kinds import kind_of
from tamis.kinds.presets import PRESETS
from tamis.learning.evaluation.metrics import METRIC_NAMES, metric
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task

CONTEXT = ("previous", "next", "section", "article")


def read_rows(file: Path) -> list[dict]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(map(json.loads, lines) if file.suffix == ".jsonl" else csv.DictReader(lines))


def task_of(rows: list[dict], preset: str, language: str) -> Task:
    kind, values = PRESETS[preset].kind, [row["label"] for row in rows]
    if kind == "score":
        scale = min(map(int, values)), max(map(int, values))
        return Task(kind, preset, scale=scale, language=language)
    names = {span[2] for spans in values for span in spans} if kind == "spans" else set(values)
    return Task(kind, preset, tuple(sorted(names)), language=language)


def draw(rows: list[dict], count: int, balanced: bool, rng: np.random.Generator) -> list[dict]:
    """Removes the drawn rows from `rows`."""
    rng.shuffle(rows)
    places = np.arange(len(rows))
    if balanced:
        labels = np.array([row["label"] for row in rows])
        groups = [places[labels == name] for name in np.unique(labels)]
        places = np.concatenate([group[: count // len(groups)] for group in groups])
    return [rows.pop(place) for place in sorted(places[:count], reverse=True)]


def option(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--preset", choices=PRESETS, required=True)
    parser.add_argument("--language", default="en")
    parser.add_argument("--learner", default="fine-tune")
    parser.add_argument("--option", type=option, action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--labels", type=int, default=200, help="items to train on")
    parser.add_argument("--balanced", action="store_true", help="draw every class equally often")
    parser.add_argument("--scored", type=int, default=2000, help="the most rows to measure on")
    parser.add_argument(
        "--on", choices=("test", "pool"), default="test", help="choose settings on `pool` only"
    )
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    args = arguments()
    rows, rng = read_rows(args.file), np.random.default_rng(args.seed)
    task = task_of(rows, args.preset, args.language)
    splits = {name: [row for row in rows if row["split"] == name] for name in ("pool", "test")}
    labelled = draw(splits["pool"], args.labels, args.balanced, rng)
    scored = draw(splits[args.on], args.scored, args.balanced, rng)
    used = labelled + scored + splits["pool"]
    passages = [Passage(row["text"], {n: row[n] for n in CONTEXT if n in row}) for row in used]
    pool, kind = Pool.from_passages(passages, task), kind_of(task)
    values = kind.to_array([kind.parse(row["label"], row["text"]) for row in labelled + scored])
    train, test, rest = np.split(np.arange(len(used)), [len(labelled), len(values)])

    learner = LEARNERS[args.learner]
    options = learner.options.checked(learner.name, dict(args.option))
    evidence = Evidence(Labels(train, values[train]))
    started = time.process_time()
    model = learner.fit(Training(task, pool, evidence, rng, options, unlabelled=rest))
    trained = time.process_time()
    quality = metric(task, values[test], model.predict(pool, test).values)
    losses = model.members[0].losses
    print(
        f"{args.file.name}, {args.learner}, {len(train)} labels "
        f"({sum(len(row['text'].split()) for row in labelled)} words), {dict(args.option)}\n"
        f"  {METRIC_NAMES[task.kind]} {quality:.3f} on {len(test)} {args.on} rows\n"
        f"  loss {losses[0]:.3f} to {losses[-1]:.3f} in {len(losses)} epochs\n"
        f"  CPU seconds: {trained - started:.0f} to train, "
        f"{time.process_time() - trained:.0f} to predict",
        *model.notes,
        sep="\n  ",
    )


if __name__ == "__main__":
    main()

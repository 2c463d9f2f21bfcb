"""Fine-tunes one encoder on the same labels with Tamis and with small-text, and compares them.

    python benchmarks/fine_tuning.py comments-pt.csv --peer-python PEER/bin/python

PEER is an environment with `small-text==2.0.0.dev4`, torch and transformers. Each tool runs in a
process of its own. Its time runs from texts to a trained model, loading the encoder included.
small-text has its defaults, but balanced classes as in Tamis, and pads to the longest text.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Predict = Callable[[list[str]], np.ndarray]
Fit = Callable[[list[str], np.ndarray, argparse.Namespace], Predict]


def tamis() -> Fit:
    from tamis.learning.features.pool import Pool
    from tamis.learning.model import Training
    from tamis.learning.task import Evidence, Labels, Passage, Task
    from tamis_workers.neural import fine_tune

    def fit(texts: list[str], labels: np.ndarray, args: argparse.Namespace) -> Predict:
        task = Task("class", "classification", tuple(map(str, range(labels.max() + 1))))

        def pool_of(texts: list[str]) -> Pool:
            return Pool.from_passages([Passage(text) for text in texts], task)

        evidence = Evidence(Labels(np.arange(len(texts)), labels))
        options = {"encoder": args.encoder, "epochs": args.epochs}
        rng = np.random.default_rng(args.seed)
        model = fine_tune.fit(Training(task, pool_of(texts), evidence, rng, options))
        return lambda texts: model.predict(pool_of(texts), np.arange(len(texts))).values

    return fit


def small_text() -> Fit:
    import torch
    from huggingface_hub import try_to_load_from_cache
    from small_text.integrations.transformers.classifiers.classification import (
        TransformerBasedClassification,
        TransformerModelArguments,
    )
    from small_text.integrations.transformers.datasets import TransformersDataset
    from transformers import AutoTokenizer

    def fit(texts: list[str], labels: np.ndarray, args: argparse.Namespace) -> Predict:
        torch.manual_seed(args.seed)
        np.random.seed(args.seed)
        # From the folder that Tamis has just used, so that no download is timed.
        cached = not Path(args.encoder).is_dir() and try_to_load_from_cache(
            args.encoder, "config.json"
        )
        folder = str(Path(cached).parent) if cached else args.encoder
        tokenizer, classes = AutoTokenizer.from_pretrained(folder), np.arange(labels.max() + 1)

        def dataset(texts: list[str], labels: np.ndarray) -> TransformersDataset:
            longest = min(512, max(map(len, tokenizer(texts).input_ids)))
            return TransformersDataset.from_arrays(texts, labels, tokenizer, classes, longest)

        with tempfile.TemporaryDirectory() as cache:
            model = TransformerBasedClassification(
                TransformerModelArguments(folder, show_progress_bar=False),
                len(classes),
                num_epochs=args.epochs,
                class_weight="balanced",
                cache_dir=cache,
            ).fit(dataset(texts, labels))
        return lambda texts: model.predict(dataset(texts, np.zeros(len(texts), np.int64)))

    return fit


TOOLS = {"Tamis": tamis, "small-text": small_text}


def measure(args: argparse.Namespace) -> dict[str, float]:
    with args.file.open(encoding="utf-8", newline="") as lines:
        rows = list(csv.DictReader(lines))
    names, rng = sorted({row["label"] for row in rows}), np.random.default_rng(args.seed)

    def drawn(split: str, count: int) -> tuple[list[str], np.ndarray]:
        chosen = rng.permutation([row for row in rows if row["split"] == split])[:count]
        return [row["text"] for row in chosen], np.array([names.index(r["label"]) for r in chosen])

    train, (texts, truth) = drawn("pool", args.labels), drawn("test", args.scored)
    fit = TOOLS[args.tool]()
    wall, cpu = time.perf_counter(), time.process_time()
    predict = fit(*train, args)
    times = {"seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
    return times | {"f1": f1_score(truth, predict(texts), average="macro")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a CSV file with `text`, `label` and `split`")
    parser.add_argument("--peer-python", help="without it, only Tamis runs")
    parser.add_argument("--encoder", default=ENCODER, help="download it first, or that is timed")
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--scored", type=int, default=1000, help="test rows to measure F1 on")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tool", choices=TOOLS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.tool:
        print(json.dumps(measure(args)))
        return
    seconds = []
    for tool, python in zip(TOOLS, (sys.executable, args.peer_python), strict=True):
        if python:
            command = [python, __file__, *sys.argv[1:], "--tool", tool]
            output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
            result = json.loads(output.splitlines()[-1])
            seconds.append(result["seconds"])
            print(
                "{}: {seconds:.1f} s ({cpu:.1f} s of CPU), macro-F1 {f1:.3f}".format(tool, **result)
            )
    if len(seconds) == 2:
        print(f"Tamis is {seconds[1] / seconds[0]:.1f} times as fast.")


if __name__ == "__main__":
    main()

"""Times a real server at several pool sizes, through the pages, the API and the command line.

    python -m benchmarks.scale FILE [--preset essay] [--items 100000 …] [--ways team] [--only …]

FILE is a labelled file as in docs/benchmarks.md. Its rows are repeated to fill the pool, and their
features are copies of real ones. Figures are printed as they come, and then as one table.
"""

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from benchmarks.apps.pools import repeated
from benchmarks.apps.trial import PARTS, Trial
from tests.installation import installed

WAYS = ("embedded", "team")


def measure(options, way, items):
    figures = {}
    with tempfile.TemporaryDirectory() as folder, installed(Path(folder), way) as installation:
        os.environ.update(installation.environment)
        trial = Trial(
            installation, way, options.preset, repeated(options.file, items, options.preset)
        )
        for part in ("load", *options.only, "memory", "restart"):
            for what, figure in getattr(trial, part)():
                figures[what] = f"{figure:,.{0 if figure >= 20 else 1 if figure >= 1 else 2}f}"
                print(f"{items:,}, {way}: {what} {figures[what]}", flush=True)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--preset", default="classification")
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--ways", choices=WAYS, nargs="+", default=WAYS)
    parser.add_argument("--only", choices=PARTS, nargs="*", default=PARTS)
    options = parser.parse_args()
    # A process reads its settings once, so each installation is driven from a new one.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as driver:
        columns = {
            f"{items:,}, {way}": driver.submit(measure, options, way, items).result()
            for way, items in product(options.ways, options.items)
        }
    print(f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for what in next(iter(columns.values())):
        print(f"| {what} | {' | '.join(figures[what] for figures in columns.values())} |")


if __name__ == "__main__":
    main()

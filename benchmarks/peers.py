"""Times Tamis beside doccano, Potato and Label Studio, one after the other.

    python -m benchmarks.peers FILE ENVIRONMENTS [--items 100000] [--only tamis doccano]

FILE is a CSV with `text` and `label` (ok or toxic). ENVIRONMENTS holds a virtual environment for
each peer, named doccano, potato and label-studio; docs/benchmarks.md says how to make them.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.apps.ours import Tamis
from benchmarks.apps.peers import Doccano, LabelStudio, LearningPotato, Potato
from benchmarks.apps.pools import repeated

TOOLS = {
    "tamis": Tamis,
    "doccano": Doccano,
    "potato": Potato,
    "potato-learning": LearningPotato,
    "label-studio": LabelStudio,
}


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def measure(tool, rows, steps):
    """Yields each kind of work that the tool does, with its time."""
    tool.start()
    if hasattr(tool, "prepare"):
        tool.prepare(rows)
    yield "Import (s)", seconds(tool.load, rows)
    if hasattr(tool, "settle"):
        tool.settle()
    tool.step()
    yield "Answer and next (ms)", statistics.median(seconds(tool.step) for _ in range(steps)) * 1000
    if hasattr(tool, "rounds"):
        yield "Quick round (s)", statistics.median(tool.rounds())
    if tool.text_selector:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            yield "Key press to next text (ms)", statistics.median(tool.key_press_times(browser, 9))
    if hasattr(tool, "export"):
        yield "Export (s)", seconds(tool.export)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("environments", type=Path)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--only", choices=TOOLS, nargs="+", default=TOOLS)
    options = parser.parse_args()
    rows, results = repeated(options.file, options.items), {}
    for name in options.only:
        with (
            tempfile.TemporaryDirectory() as folder,
            TOOLS[name](options.environments, Path(folder)) as tool,
        ):
            for work, value in measure(tool, rows, options.steps):
                results.setdefault(work, {})[name] = value
                print(f"{name:<16} {work:<28} {value:9.2f}", flush=True)
    for work, times in results.items():
        if (ours := times.pop("tamis", None)) and times:
            print(f"{work:<28} {min(times.values()) / ours:.1f}× the fastest peer")


if __name__ == "__main__":
    main()

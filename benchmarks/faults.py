"""Kills the web process, workers, Redis and Postgres in turn while annotators work.

python -m benchmarks.faults [--kills 50] [--annotators 20]
"""

import argparse
import tempfile
from pathlib import Path

from tests.installation import installed
from tests.system.crashes import survive


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--annotators", type=int, default=20)
    parser.add_argument("--way", choices=["embedded", "team"], action="append")
    options = parser.parse_args()
    for way in options.way or ["embedded", "team"]:
        with (
            tempfile.TemporaryDirectory() as folder,
            installed(Path(folder), way, encoder="none") as installation,
        ):
            count = survive(
                installation, annotators=options.annotators, kills=options.kills, items=30_000
            )
        print(f"{way}: {options.kills} kills, {count} answers, none lost or doubled, no job stuck")


if __name__ == "__main__":
    main()

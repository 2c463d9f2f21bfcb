"""Times the import of each file format on a real server, through the API.

    python -m benchmarks.imports DATA [--items 100000 …] [--ways team] [--only conll …]

DATA holds the files of docs/benchmarks.md, whose rows or articles are repeated to fill each file.
"""

import argparse
import bz2
import gzip
import io
import re
import tempfile
import zipfile
from functools import partial
from itertools import product
from pathlib import Path

import orjson

from benchmarks.apps.pools import repeated
from benchmarks.apps.trial import seconds
from benchmarks.campaign import project_settings
from tamis.formats.write import save_table
from tests.installation import installed

_SENTENCES_IN_DUMP = 17_000


def table(format, rows, columns=("id", "text")):
    file, cells = io.BytesIO(), [[row[name] for name in columns] for row in rows]
    save_table(file, format, columns, (cells[n : n + 1000] for n in range(0, len(cells), 1000)))
    return file.getvalue()


def lines(records):
    return b"\n".join(map(orjson.dumps, records))


def zipped(rows):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for row in rows:
            archive.writestr(f"{row['id']}.txt", row["text"])
    return file.getvalue()


def label_studio(rows):
    def task(row):
        result = {"from_name": "label", "to_name": "text", "value": {"choices": [row["label"]]}}
        annotation = {"completed_by": 1, "result": [result]}
        return {"id": row["id"], "data": {"text": row["text"]}, "annotations": [annotation]}

    return orjson.dumps(list(map(task, rows)))


def doccano(rows):
    return lines(
        {"id": r["id"], "text": r["text"], "label": [r["label"]], "Comments": []} for r in rows
    )


def prodigy(rows):
    return lines({"text": r["text"], "accept": [r["label"]], "answer": "accept"} for r in rows)


def dump(path, sentences):
    """The excerpt's articles over and over under new titles, to about so many sentences."""
    text = bz2.decompress(path.read_bytes()).decode()
    pages = re.findall("<page>.*?</page>", text, re.DOTALL)
    copies = (
        pages[n % len(pages)].replace("</title>", f" {n}</title>", 1)
        for n in range(len(pages) * sentences // _SENTENCES_IN_DUMP)
    )
    return f"{text.partition('<page>')[0]}{''.join(copies)}</mediawiki>".encode()


_COMMENTS = "classification", "comments-pt.csv"
FILES = {
    "texts.csv": (*_COMMENTS, partial(table, "csv")),
    "texts.csv.gz": (*_COMMENTS, lambda rows: gzip.compress(table("csv", rows), 1)),
    "texts.jsonl": (*_COMMENTS, partial(table, "jsonl")),
    "texts.json": (*_COMMENTS, lambda rows: orjson.dumps([{"text": r["text"]} for r in rows])),
    "texts.xlsx": (*_COMMENTS, partial(table, "xlsx")),
    "texts.parquet": (*_COMMENTS, partial(table, "parquet")),
    "texts.txt": (
        *_COMMENTS,
        lambda rows: "\n".join(" ".join(r["text"].split()) for r in rows).encode(),
    ),
    "texts.zip": (*_COMMENTS, zipped),
    "label-studio.json": (*_COMMENTS, label_studio),
    "doccano.jsonl": (*_COMMENTS, doccano),
    "prodigy.jsonl": (*_COMMENTS, prodigy),
    "tagged.conll": (
        *("entities", "entities-wnut17.jsonl"),
        partial(table, "conll", columns=("text", "label")),
    ),
    "wiki.xml": ("citation", "enwiki-excerpt.xml.bz2", None),
}


def measure(data, name, way, items):
    preset, source, make = FILES[name]
    if make:
        rows = repeated(data / source, items, preset)
        content, settings = make(rows), project_settings(rows, preset)
    else:
        content, settings = dump(data / source, items), {}
    with (
        tempfile.TemporaryDirectory() as folder,
        installed(Path(folder), way, encoder="none") as installation,
    ):
        admin = installation.admin(patience=3600)
        project, job = admin.create(preset, **settings), {}
        taken = seconds(lambda: job.update(admin.ended(admin.start_import(project, content, name))))
    assert job["state"] == "done", job["error"]
    print(f"{name}, {way}: {job['result']['new']:,} items in {taken:.1f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--ways", nargs="+", default=["embedded", "team"])
    parser.add_argument("--only", choices=FILES, nargs="+", default=FILES)
    options = parser.parse_args()
    for items, name, way in product(options.items, options.only, options.ways):
        measure(options.data, name, way, items)


if __name__ == "__main__":
    main()

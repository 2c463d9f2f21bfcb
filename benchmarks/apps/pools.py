"""Large pools made from a small real file."""

import tempfile
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

import numpy as np

from benchmarks.campaign import read_rows
from tamis.learning.features.extract import extract
from tamis.learning.features.store import FeatureStore
from tamis.learning.task import Passage

_ENCODED = 4096


def repeated(path, count, preset="classification"):
    """The file's rows over and over, each made distinct by a number. Ids run from 1."""
    real = read_rows(path, preset)[:_ENCODED]
    return [
        (row := real[n % len(real)]) | {"id": str(n + 1), "text": f"{row['text']} {n + 1}"}
        for n in range(count)
    ]


def copy_features(folder, settings, rows, ids=None):
    """Gives each row the real features of the text that it repeats, as if it had been encoded."""
    from tamis_workers.encoders import encoder_named

    encoder = encoder_named(settings.encoder, settings.task)
    revision = encoder and encoder.revision
    texts = list(dict.fromkeys(row["text"].rpartition(" ")[0] for row in rows[:_ENCODED]))
    name = blake2b(repr((settings.preset, texts)).encode(), digest_size=8).hexdigest()
    real = FeatureStore(
        Path(tempfile.gettempdir(), "tamis-features", name), settings.task, revision
    )
    if len(real.ids()) < len(texts):
        real.append(extract(range(len(texts)), list(map(Passage, texts)), settings.task, encoder))
    pool = real.pool(lambda ids: [])
    features = pool.features.take(pool.rows_of(np.arange(len(texts))))
    place = {text: number for number, text in enumerate(texts)}
    store = FeatureStore(folder, settings.task, revision)
    ids = np.arange(len(rows)) + 1 if ids is None else ids
    for start in range(0, len(ids), _ENCODED):
        chunk = ids[start : start + _ENCODED]
        originals = [place[rows[id_ - 1]["text"].rpartition(" ")[0]] for id_ in chunk]
        store.append(replace(features.take(np.array(originals)), ids=chunk))

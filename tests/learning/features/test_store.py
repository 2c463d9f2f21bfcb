import os
import resource
import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tamis.errors import LostFeatures
from tamis.learning.features.encoder import Encoding
from tamis.learning.features.extract import extract
from tamis.learning.features.pool import Pool
from tamis.learning.features.store import FeatureStore
from tamis.learning.task import Passage, Task

TASK = Task("spans", "entities", ("place",))
PASSAGES = [Passage(f"text {n} " * (n % 4), {"next": "x" * (n % 2)}) for n in range(1, 61)]


class ChecksumEncoder:
    revision = "checksum"

    def encode(self, texts, words=None):
        def vectors(pieces):
            sums = np.array([zlib.crc32(piece.encode()) for piece in pieces], np.uint32)
            return sums.view(np.uint8).reshape(-1, 4).astype(np.float16)

        pieces = [text[a:b] for text, spans in zip(texts, words, strict=True) for a, b in spans]
        return Encoding(vectors(texts), vectors(pieces))


def fetch(ids):
    return [PASSAGES[id_ - 1] for id_ in ids]


def features(ids):
    return extract(ids, fetch(ids), TASK, ChecksumEncoder())


EMBEDDING = features([1, 2]).embedding.tobytes()


@pytest.fixture
def store(tmp_path):
    return FeatureStore(tmp_path, TASK, "checksum")


def test_overlapping_shards_read_like_one_pool(store):
    rng = np.random.default_rng(0)
    shards = [*np.split(rng.permutation(60) + 1, 4), np.arange(1, 30), np.array([4])]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(store.append, map(features, shards)))
    pool, whole = store.pool(fetch), Pool.from_passages(PASSAGES, TASK, ChecksumEncoder())
    assert store.ids().tolist() == sorted(pool.ids) == list(range(1, 61))

    ids = rng.integers(1, 61, 100)
    read, expected = pool.features.take(pool.rows_of(ids)), whole.features.take(ids - 1)
    for name in ("ids", "surface", "context", "embedding"):
        assert np.array_equal(getattr(read, name), getattr(expected, name))
    for name in ("starts", "offsets", "vectors"):
        assert np.array_equal(getattr(read.words, name), getattr(expected.words, name))
    assert (pool.tfidf(pool.rows_of(ids)) != whole.tfidf(ids - 1)).nnz == 0
    assert pool.passages(pool.rows_of(ids)) == whole.passages(ids - 1)


def test_the_pool_is_kept_until_a_shard_arrives(store, tmp_path):
    assert len(store.pool(fetch)) == len(store.ids()) == 0
    store.append(features([1, 2]))
    pool = store.pool(fetch)
    assert store.pool(lambda ids: ["new"]) is pool
    assert pool.passages(np.array([0])) == ["new"]
    FeatureStore(tmp_path, TASK, "checksum").append(features([3]))
    assert store.pool(fetch).ids.tolist() == [1, 2, 3]
    assert len(FeatureStore(tmp_path, TASK, "another").ids()) == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-10],
        lambda data: b"\xff" * 20 + data[20:],
        lambda data: data + b"\0",
        lambda data: data.replace(EMBEDDING, EMBEDDING[::-1]),
    ],
)
@pytest.mark.parametrize("was_read", [False, True])
def test_a_damaged_shard_is_removed(store, caplog, damage, was_read):
    store.append(features([1, 2]))
    store.append(features([3]))
    path = min(store.folder.iterdir())
    os.utime(path, (0, 0))
    if was_read:
        store.pool(fetch)
    path.write_bytes(damage(path.read_bytes()))
    assert store.pool(fetch).ids.tolist() == store.ids().tolist() == [3]
    assert path.name in caplog.text
    store.append(features([1, 2]))
    assert len(store.pool(fetch)) == 3


def test_no_damaged_byte_is_ever_used(store, tmp_path):
    store.append(features([1, 2]))
    [path] = store.folder.iterdir()
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        pool = FeatureStore(tmp_path, TASK, "checksum").pool(fetch)
        if len(pool):
            with pytest.raises(LostFeatures):
                pool.features.take(np.arange(2))
        assert not path.exists()


def test_a_shard_that_another_process_removed_is_reported(store):
    store.append(features([1, 2]))
    pool = store.pool(fetch)
    shutil.rmtree(store.folder)
    with pytest.raises(LostFeatures):
        pool.embedding(np.arange(2))


def test_shards_hold_no_files_open(store):
    for id_ in range(1, 61):
        store.append(features([id_]))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with (store.folder / "probe").open("w") as probe:
        resource.setrlimit(resource.RLIMIT_NOFILE, (probe.fileno() + 40, limits[1]))
    try:
        read = store.pool(fetch).features.take(np.arange(60))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert read.embedding.shape == (60, 4)

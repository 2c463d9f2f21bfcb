"""A dataset with its features, as arrays. Test rows are a pool of their own, unseen by rounds."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tamis.errors import TamisError
from tamis.kinds import kind_of
from tamis.learning.evaluation.cross_validation import copy_numbers
from tamis.learning.features.encoder import Encoder
from tamis.learning.features.extract import extract
from tamis.learning.features.pool import Pool
from tamis.learning.features.store import FeatureStore
from tamis.learning.task import Array, Labels, Passage, Progress, Task
from tamis.simulation.dataset import Dataset, Item

_CHUNK = 1024


@dataclass(frozen=True)
class Corpus:
    task: Task
    pool: Pool
    truth: Array
    given: Labels
    words: Array
    copies: Array
    """Equal for rows with the same text."""
    test: Pool
    test_truth: Array


def encode(
    dataset: Dataset, store: FeatureStore, encoder: Encoder | None, progress: Progress
) -> None:
    """Adds the rows that the store lacks, after checking that the others are this file's."""
    items, known = dataset.pool + dataset.test, set(store.ids().tolist())
    if stored := [item for item in items if item.id in known]:
        _check_same_texts(stored, store, dataset.task)
    missing = [item for item in items if item.id not in known]
    for start in range(0, len(missing), _CHUNK):
        progress(start / len(missing), "Encoding")
        chunk = missing[start : start + _CHUNK]
        passages = [item.passage for item in chunk]
        store.append(extract([item.id for item in chunk], passages, dataset.task, encoder))


def _check_same_texts(items: list[Item], store: FeatureStore, task: Task) -> None:
    stored = _pool(items, store, context=True).features
    fresh = extract(stored.ids, [item.passage for item in items], task, None)
    if (
        (stored.ngrams[np.arange(len(items))] != fresh.ngrams).nnz
        or not np.array_equal(stored.context[:], fresh.context[:])
        or (stored.words is None) != (fresh.words is None)
    ):
        raise TamisError(
            f"The folder {store.folder.parent} holds the features of other texts, or for another "
            "kind of label. Name another folder, or delete this one."
        )


def _pool(items: list[Item], store: FeatureStore, *, context: bool) -> Pool:
    passages = {item.id: item.passage if context else Passage(item.text) for item in items}
    stored = store.pool(lambda ids: [])
    rows = stored.rows_of(np.array([item.id for item in items]))
    if (rows < 0).any():
        raise TamisError(f"Features are missing from {store.folder}. Start the simulation again.")
    features = stored.features.take(rows)
    if not context:
        features = replace(features, context=np.zeros_like(features.context))
    return Pool(features, lambda ids: [passages[id_] for id_ in ids.tolist()])


def open_corpus(dataset: Dataset, root: Path, revision: str | None, *, context: bool) -> Corpus:
    store = FeatureStore(root, dataset.task, revision)
    to_array, items = kind_of(dataset.task).to_array, dataset.pool
    rows = np.flatnonzero([item.given is not None for item in items])
    return Corpus(
        dataset.task,
        _pool(items, store, context=context),
        to_array([item.label for item in items]),
        Labels(rows, to_array([items[row].given for row in rows])) if len(rows) else Labels(),
        np.array([item.words for item in items]),
        copy_numbers([item.text for item in items]),
        _pool(dataset.test, store, context=context),
        to_array([item.label for item in dataset.test]),
    )

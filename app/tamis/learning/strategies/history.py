"""Picks the items whose predictions keep changing between rounds (Kohl et al., 2024).

Memory holds sorted item ids beside their records. Items that are not candidates in a round keep
their records, and new items start with none.
"""

import numpy as np

from tamis.learning.model import ragged_index
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import NotReady, Query
from tamis.learning.strategies.ranking import best, per_item, predictions, scan_predictions
from tamis.learning.strategies.uncertainty import confidence_of
from tamis.learning.task import Array, Rows

_FIRST_ROUND = "this strategy compares rounds, and this is its first"
_NO_IDS = np.empty(0, np.int64)

_WORD = np.dtype([("tag", np.int16), ("flips", np.uint16), ("recent", np.uint32)])
"""`recent` has a bit for each of the last 32 rounds, set if the tag changed; `tag` −1 is unseen."""


def _merged(known: Array, ids: Array) -> tuple[Array, Array, Array]:
    """The sorted union of two runs of ids, and where each run lies in it."""
    both = np.sort(np.concatenate([known, ids]), kind="stable")
    union = both[np.diff(both, prepend=both[0] - 1) > 0]
    return union, np.searchsorted(union, known), np.searchsorted(union, ids)


def fluctuations(query: Query, aggregation: Aggregation, window: int, weight: float) -> Array:
    now = scan_predictions(query, lambda p: 1 - confidence_of(p), aggregation)
    known = query.memory.get("fluctuation_ids", _NO_IDS)
    ids, old, new = _merged(known, query.pool.ids[query.candidates])
    # Newest first; NaN before an item was first seen.
    records = np.full((window, len(ids)), np.nan, np.float32)
    if len(known):
        past = query.memory["fluctuation"][:window]
        records[: len(past), old] = past
    recent = np.vstack([now, records[:-1, new]]).astype(np.float32)
    records[:, new] = recent
    query.memory["fluctuation_ids"], query.memory["fluctuation"] = ids, records
    if not len(known):
        raise NotReady(_FIRST_ROUND)
    return (1 - weight) * now + weight * np.nanvar(np.vstack([np.nan_to_num(now), recent[1:]]), 0)


def flips(query: Query, aggregation: Aggregation, window: int | None) -> Array:
    tags, lengths = _tags(query)
    known = query.memory.get("flip_ids", _NO_IDS)
    ids, old, new = _merged(known, query.pool.ids[query.candidates])
    old_lengths = query.memory.get("flip_lengths", _NO_IDS)
    all_lengths = np.zeros(len(ids), np.int64)
    all_lengths[old], all_lengths[new] = old_lengths, lengths
    starts = np.concatenate([[0], np.cumsum(all_lengths)])
    records = np.zeros(starts[-1], _WORD)
    records["tag"] = -1
    if len(known):
        # A learner that splits an item into other words starts its history again.
        same = all_lengths[old] == old_lengths
        past = query.memory["flip_words"].view(_WORD)[np.repeat(same, old_lengths)]
        records[ragged_index(starts, old[same])[0]] = past

    places, word_starts = ragged_index(starts, new)
    words = records[places]
    changed = (words["tag"] != tags) & (words["tag"] >= 0)
    words["tag"] = tags
    words["flips"] += changed
    words["recent"] = words["recent"] << 1 | changed
    records[places] = words
    query.memory.update(flip_ids=ids, flip_lengths=all_lengths, flip_words=records.view(np.int64))
    if not len(known):
        raise NotReady(_FIRST_ROUND)
    counts = np.bitwise_count(words["recent"] & (2**window - 1)) if window else words["flips"]
    return per_item(word_starts, counts.astype(np.float32), aggregation)


def _tags(query: Query) -> tuple[Array, Array]:
    """The likeliest tag of each word, and each item's word count. A class counts as one word."""
    tags, lengths = [], []
    for part in predictions(query):
        tags.append(part.probabilities.argmax(axis=1).astype(np.int16))
        starts = np.arange(len(part.values) + 1) if part.word_starts is None else part.word_starts
        lengths.append(np.diff(starts))
    return np.concatenate(tags), np.concatenate(lengths)


def fluctuation_history(query: Query, aggregation: Aggregation, window: int, weight: float) -> Rows:
    return best(query, fluctuations(query, aggregation, window, weight))


def tag_flip(query: Query, aggregation: Aggregation, window: int | None) -> Rows:
    return best(query, flips(query, aggregation, window))

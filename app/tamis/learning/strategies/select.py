"""Runs a strategy by name, and does what is common to all of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pkgutil import resolve_name
from typing import Any

import numpy as np

from tamis.errors import TamisError
from tamis.learning.options import look_up
from tamis.learning.pipeline.duplicates import DuplicateFilter
from tamis.learning.reach import reach
from tamis.learning.strategies import random
from tamis.learning.strategies.query import NotReady, Query, Selection
from tamis.learning.strategies.table import FROM_LEARNER, STRATEGIES, Strategy
from tamis.learning.task import Rows

_SPARES_PER_PICK = 9
_LEAST_SPARES = 200
_RECENT_ANSWERS = 100
_RATINGS_PER_PICK = 10
_LEAST_RATINGS = 500


def select(name: str, query: Query, options: Mapping[str, Any]) -> Selection:
    """Picks `query.size` distinct candidates, or all of them if there are fewer."""
    strategy = look_up(STRATEGIES, name, "strategy")
    settings = strategy.options.checked(name, options)
    _check_language_models(strategy, query)
    query = replace(query, size=min(query.size, len(query.candidates)))
    if query.size <= 0:
        return Selection(np.empty(0, np.int64))
    # Random draws are never capped or filtered: estimates rely on their being uniform.
    if name == "random":
        return Selection(random.select(query))
    try:
        return _ranked(strategy, query, **settings)
    except NotReady as reason:
        return Selection(random.select(query), f"Picked at random, because {reason}.")


def _check_language_models(strategy: Strategy, query: Query) -> None:
    if "mlm" in strategy.needs and query.language_models.surprisal is None:
        raise TamisError(
            f"The strategy “{strategy.name}” needs a masked language model. Set one up, such as "
            "distilbert/distilroberta-base, or choose “embedding-kmeans”, which needs none."
        )
    if "llm" in strategy.needs and query.language_models.difficulty is None:
        raise TamisError(
            f"The strategy “{strategy.name}” needs an LLM. Set up an OpenAI-compatible endpoint "
            "or a local instruction model, or choose another strategy."
        )


def _ranked(
    strategy: Strategy,
    query: Query,
    max_candidates: int | None,
    skip_near_duplicates: bool,
    **settings: Any,
) -> Selection:
    if strategy.needs & FROM_LEARNER and query.model is None and query.pool_prediction is None:
        raise NotReady("there is no trained model yet")
    if "labels" in strategy.needs and not len(query.evidence.answered):
        raise NotReady("nothing has been labelled yet")

    notes = []
    candidates = query.candidates
    cap = _default_cap(strategy, query) if max_candidates is None else max_candidates
    if cap and max(cap, query.size) < len(candidates):
        candidates = _sample(strategy, query, max(cap, query.size))
        notes.append(
            f"Approximate: ranked a random {len(candidates):,} of {len(query.candidates):,} "
            "candidates."
        )
    spares = max(_SPARES_PER_PICK * query.size, _LEAST_SPARES) if skip_near_duplicates else 0
    size = min(query.size + spares, len(candidates))
    asked = replace(query, candidates=candidates, size=size, spares=size - query.size)
    ranking = resolve_name(f"{__package__}.{strategy.rule}")(
        asked, **strategy.arguments, **settings
    )

    batch = _Batch(query, skip_near_duplicates)
    batch.fill(islice(ranking, size))
    ranked = len(batch.rows)
    if batch.missing:
        rest = query.candidates[~np.isin(query.candidates, batch.rows + batch.skipped)]
        batch.fill(random.select(replace(query, candidates=rest, size=size)))
    if added := len(batch.rows) - ranked:
        notes.append(f"Picked {added:,} at random, because the ranking ran out of distinct items.")
    rows = batch.rows + batch.skipped[: batch.missing]
    return Selection(np.array(rows, np.int64), " ".join(notes))


def _default_cap(strategy: Strategy, query: Query) -> int:
    if "llm" in strategy.needs:
        return min(max(_RATINGS_PER_PICK * query.size, _LEAST_RATINGS), strategy.cap)
    if strategy.reads_all and (query.deep or query.pool_prediction is None):
        return min(strategy.cap or len(query.pool), reach(query.pool, deep=query.deep))
    return strategy.cap


def _sample(strategy: Strategy, query: Query, count: int) -> Rows:
    """A uniform sample of the candidates, in their order."""
    if not strategy.needs & {"history", "mlm", "llm"}:
        drawn = query.rng.choice(len(query.candidates), count, replace=False)
        return query.candidates[np.sort(drawn)]
    # Histories and cached ratings pay off only if the same items come up round after round,
    # so each id keeps one random key: the SplitMix64 mix of the id and a remembered salt.
    salt = query.memory.setdefault("sample_salt", query.rng.integers(2**63, size=1))
    keys = query.pool.ids[query.candidates].astype(np.uint64) + salt.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return query.candidates[np.sort(np.argpartition(keys, count)[:count])]


class _Batch:
    """Reads no more of a ranking than it needs, since each pick may cost a pass over the pool."""

    def __init__(self, query: Query, skip_near_duplicates: bool) -> None:
        self.rows: list[int] = []
        self.skipped: list[int] = []
        self._query = query
        self._filter = DuplicateFilter() if skip_near_duplicates else None
        # A queue is refilled every few answers, so one batch alone would let a copy in each time.
        # Where given labels are under review, though, each copy has its own label to correct.
        if self._filter and not len(query.evidence.given):
            self._filter.admit(query.pool.tfidf(query.evidence.answered.rows[-_RECENT_ANSWERS:]))

    @property
    def missing(self) -> int:
        return self._query.size - len(self.rows)

    def fill(self, ranking: Iterable[int]) -> None:
        unread: Iterator[int] = iter(ranking)
        # Read further ahead as duplicates pile up, so that a long run of them takes few steps.
        while self.missing:
            rows = np.fromiter(islice(unread, self.missing + len(self.skipped)), np.int64)
            if not len(rows):
                return
            fresh = np.ones(len(rows), bool)
            if self._filter:
                fresh = self._filter.admit(self._query.pool.tfidf(rows))
            self.rows += rows[fresh][: self.missing].tolist()
            self.skipped += rows[~fresh].tolist()

"""Picks by similarity to the pool and to what is labelled (Kohl et al., 2024)."""

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.strategies.farthest import Farthest
from tamis.learning.strategies.geometry import directions, mean_of
from tamis.learning.strategies.options import Aggregation
from tamis.learning.strategies.query import Query
from tamis.learning.strategies.ranking import best, scan, scan_predictions
from tamis.learning.strategies.uncertainty import entropy_of
from tamis.learning.task import Array, Rows


def _nearest(vectors: csr_array, members: csr_array) -> Array:
    return 1 - (vectors @ members.T).toarray().max(axis=1)


def diversity(query: Query) -> Rows:
    farthest = Farthest(query, query.pool.tfidf, _nearest)
    farthest.add(query.evidence.answered.rows)
    return query.candidates[farthest.leaders(query.size)]


def representative_diversity(query: Query) -> Rows:
    tfidf = query.pool.tfidf
    pool_mean = mean_of(query, tfidf, query.candidates)
    labelled_mean = mean_of(query, tfidf, query.evidence.answered.rows)

    def score(rows: Rows) -> Array:
        vectors = tfidf(rows)
        return (vectors @ pool_mean) * (1 - vectors @ labelled_mean)

    return best(query, scan(query, score))


def information_density(query: Query, aggregation: Aggregation) -> Rows:
    mean = mean_of(query, lambda rows: directions(query, rows), query.candidates)
    density = scan(query, lambda rows: directions(query, rows) @ mean)
    return best(query, np.multiply(scan_predictions(query, entropy_of, aggregation), density))

"""Picks by how the model treated each item while it trained (Pelicon et al., 2024)."""

import numpy as np

from tamis.learning.model import GivesDynamics, GivesGradients
from tamis.learning.pipeline.data_maps import data_map, draw
from tamis.learning.strategies.query import NotReady, Query
from tamis.learning.strategies.ranking import NETWORK_CHUNK, best, chunks
from tamis.learning.task import Rows


def vog(query: Query, deviation: bool, within_class: bool) -> Rows:
    model = query.model
    if not isinstance(model, GivesGradients):
        raise NotReady("the current model gives no gradients")
    labels = np.full(len(query.pool), -1)
    labels[query.evidence.given.rows] = query.evidence.given.values
    parts = []
    for rows in chunks(query, query.candidates, NETWORK_CHUNK):
        if len(unlabelled := rows[labels[rows] < 0]):
            labels[unlabelled] = query.predict(unlabelled).values
        parts.append(model.gradient_variance(query.pool, rows, labels[rows], deviation=deviation))
    scores = np.concatenate(parts).astype(np.float64)
    if within_class:
        labels = labels[query.candidates]
        for label in np.unique(labels):
            own = scores[labels == label]
            scores[labels == label] = (own - own.mean()) / (own.std() or 1)
    return best(query, scores)


def data_map_draw(query: Query, easy_share: float) -> Rows:
    if not isinstance(query.model, GivesDynamics):
        raise NotReady("the current model kept no record of its training")
    rows, dynamics = query.model.training_dynamics()
    open_ = np.isin(rows, query.candidates)
    if not open_.any():
        raise NotReady("a data map covers only unreviewed items that have a given label")
    return rows[open_][draw(data_map(dynamics[:, open_]), query.size, query.rng, easy_share)]

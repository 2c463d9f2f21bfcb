"""The quick tagger's linear part: from a word and its neighbours to a score for each tag.

Weights belong to factors that tags share, such as “inside any span” or “of this type”. So one
example of a type also teaches where spans of every type begin and end. Each weight has a standard
normal prior, and the scales here say how far that lets it move a score.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tamis.learning.task import Array

_EDGE_SCALE = 1.0
_TAG_SCALE = 0.4
_NEIGHBOUR_SCALE = 0.4


class WordInputs(NamedTuple):
    vectors: Array
    spelling: csr_array
    follows: Array
    """(words, 1): false for the first word of each text."""


class Factors:
    def __init__(self, tags: int) -> None:
        tag = np.arange(tags)
        edges = _EDGE_SCALE * np.array([tag % 2 == 1, (tag % 2 == 0) & (tag > 0)])
        types = np.arange(1, tags // 2 + 1)[:, None] == (tag + 1) // 2
        shared = np.vstack([tag > 0, edges, types])
        own = np.vstack([shared, _TAG_SCALE * np.eye(tags)[1:]])
        self.count = len(own) + 2 * len(shared)
        # What each factor adds to the tags of its own word, of the next and of the previous.
        self._coding = np.zeros((3, self.count, tags), np.float32)
        self._coding[0, : len(own)] = own
        self._coding[1, len(own) : -len(shared)] = _NEIGHBOUR_SCALE * shared
        self._coding[2, -len(shared) :] = _NEIGHBOUR_SCALE * shared
        self._to = np.vstack([own, tag == 0])
        self._from = np.vstack([self._to, np.ones(tags)])
        self.links = (len(self._from), len(self._to))

    def scores(self, inputs: WordInputs, weights: Array) -> Array:
        width = inputs.vectors.shape[1]
        factors = inputs.vectors @ weights[:width] + inputs.spelling @ weights[width:]
        own, to_next, to_previous = factors @ self._coding
        own[1:] += to_next[:-1] * inputs.follows[1:]
        own[:-1] += to_previous[1:] * inputs.follows[1:]
        return own

    def weight_gradient(self, inputs: WordInputs, by_score: Array) -> Array:
        by_score = by_score.astype(np.float32)
        by_factor = by_score @ self._coding[0].T
        by_factor[:-1] += (by_score[1:] * inputs.follows[1:]) @ self._coding[1].T
        by_factor[1:] += (by_score[:-1] * inputs.follows[1:]) @ self._coding[2].T
        return np.vstack([(by_factor.T @ inputs.vectors).T, inputs.spelling.T @ by_factor])

    def transitions(self, links: Array) -> Array:
        """`links` joins the factors of one tag to those of the next."""
        return self._from.T @ links @ self._to

    def link_gradient(self, by_transition: Array) -> Array:
        return self._from @ by_transition @ self._to.T

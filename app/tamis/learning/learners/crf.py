"""A linear-chain conditional random field over IOB2 tags (Lafferty et al., 2001).

Words of many texts lie end to end, and every text advances one word per step.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tamis.learning.task import Array

_LOWEST_SCORE = -30.0
"""Relative to a word's best tag, so that no valid path underflows."""


def allowed_transitions(tags: int) -> Array:
    """(from, to): an I follows only the B or I of its own type."""
    type_of = (np.arange(tags) + 1) // 2
    inside = (np.arange(tags) % 2 == 0) & (type_of > 0)
    return ~inside | (type_of[:, None] == type_of)


class Chains:
    """Orders the words so that each step reads one slice."""

    def __init__(self, starts: Array) -> None:
        lengths = np.diff(starts)
        self.starts = starts
        self.owner = np.repeat(np.arange(len(lengths)), lengths)
        self.place = np.arange(starts[-1]) - starts[self.owner]
        self.order = np.lexsort((-lengths[self.owner], self.place))
        edges = np.concatenate([[0], np.cumsum(np.bincount(self.place))]).tolist()
        slices = [slice(start, stop) for start, stop in pairwise(edges)]
        self.first = slices[0] if slices else slice(0)
        self.steps = [(slice(a.start, a.start + b.stop - b.start), b) for a, b in pairwise(slices)]


@dataclass(frozen=True)
class Posterior:
    """The distribution over tag sequences, which is itself a Markov chain."""

    chains: Chains
    moves: Array
    """exp(transition score), or 0 where it is not allowed."""
    forward: Array
    backward: Array
    arrival: Array
    """P(tag b at word i | tag a before it) = moves[a, b] · arrival[i, b] / backward[i - 1, a]."""
    log_normaliser: Array
    """Each word's share of its text's log partition function."""

    @property
    def marginals(self) -> Array:
        return self.forward * self.backward

    def chance_of(self, tags: Array) -> Array:
        """For each text, the probability of exactly these tags."""
        words = np.arange(len(tags))
        before = np.where(self.chains.place > 0, np.roll(tags, 1), 0)
        chances = self.moves[before, tags] * self.arrival[words, tags] / self.backward[words, tags]
        texts = len(self.chains.starts) - 1
        return np.exp(np.bincount(self.chains.owner, np.log(chances), texts)).clip(max=1)

    def likely_tags(self, threshold: float) -> Array:
        """Marks the spans whose own probability passes `threshold`, the likeliest first."""
        marginals = self.marginals
        first, tag = np.nonzero(marginals[:, 1::2] > threshold)
        tag = 2 * tag + 1
        last, reached = first, marginals[first, tag]
        goes_on = np.append(self.chains.place[1:] > 0, False)
        found: list[tuple[float, int, int, int]] = []
        while len(first):
            inside, following = tag + tag % 2, np.minimum(last + 1, len(marginals) - 1)
            longer = self.moves[tag, inside] * self.arrival[following, inside] * goes_on[last]
            longer *= reached / self.backward[last, tag]
            ends = reached - longer > threshold
            columns = (longer - reached, first, last, inside)
            found += zip(*(column[ends].tolist() for column in columns), strict=True)
            kept = longer > threshold
            first, last, tag, reached = first[kept], following[kept], inside[kept], longer[kept]
        tags = np.zeros(len(marginals), np.int64)
        for _, start, end, inside_tag in sorted(found):
            if not tags[start : end + 1].any():
                tags[start : end + 1] = inside_tag
                tags[start] -= 1
        return tags


def posterior(chains: Chains, scores: Array, transitions: Array) -> Posterior:
    """The forward-backward algorithm. A text begins as if after an O."""
    moves = np.exp(transitions) * allowed_transitions(len(transitions))
    best = scores.max(axis=1, keepdims=True)
    arrival = np.exp(np.maximum(scores - best, _LOWEST_SCORE)[chains.order], dtype=np.float64)
    forward, backward = np.empty_like(arrival), np.ones_like(arrival)
    totals, ones = np.empty((len(arrival), 1)), np.ones((len(moves), 1))
    for before, step in [(None, chains.first), *chains.steps]:
        reached = arrival[step] * (moves[0] if before is None else forward[before] @ moves)
        totals[step] = reached @ ones
        forward[step] = reached / totals[step]
    arrival /= totals
    for before, step in reversed(chains.steps):
        backward[before] = (arrival[step] * backward[step]) @ moves.T
    back = np.empty_like(chains.order)
    back[chains.order] = np.arange(len(back))
    log_normaliser = (np.log(totals)[back] + best)[:, 0]
    return Posterior(
        chains, moves, forward[back], backward[back], (arrival * backward)[back], log_normaliser
    )


def loss_and_gradients(
    chains: Chains, scores: Array, transitions: Array, tags: Array, weights: Array
) -> tuple[float, Array, Array]:
    """The negative log-likelihood, and its gradients. A text's words share one weight."""
    result = posterior(chains, scores, transitions)
    words, opens = np.arange(len(tags)), chains.place == 0
    before = np.where(opens, 0, np.roll(tags, 1))
    loss = weights @ (result.log_normaliser - scores[words, tags] - transitions[before, tags])
    by_score = result.marginals * weights[:, None]
    by_score[words, tags] -= weights
    came_from = np.roll(result.forward, 1, axis=0)
    came_from[opens] = np.eye(len(transitions))[0]
    by_transition = result.moves * ((came_from * weights[:, None]).T @ result.arrival)
    np.subtract.at(by_transition, (before, tags), weights)
    return float(loss), by_score, by_transition

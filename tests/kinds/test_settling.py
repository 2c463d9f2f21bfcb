import random

import numpy as np
import pytest

from tamis.kinds import kind_of
from tamis.learning.task import Task
from tamis.team.differences import Piece, span_differences

CLASS = kind_of(Task("class", "classification", labels=("a", "b", "c")))
SCORE = kind_of(Task("score", "essay", scale=(1, 6)))
TRAITS = kind_of(Task("score", "essay", scale=(1, 6), traits=("ideas", "style")))
SPANS = kind_of(Task("spans", "entities", labels=("PER", "LOC"), former_labels=(("P", "PER"),)))
ANA, OSLO = [0, 3, "PER"], [9, 13, "LOC"]


@pytest.mark.parametrize(
    ("votes", "label"), [("aa", "a"), ("ab", None), ("bab", "b"), ("abc", None), ("aabc", None)]
)
def test_a_class_needs_more_than_half_the_votes(votes, label):
    assert CLASS.settle(list(votes), "higher") == label


@pytest.mark.parametrize(
    ("scores", "rule", "label"),
    [
        ([3, 3], "third read", 3),
        ([3, 4], "higher", 4),
        ([4, 3], "lower", 3),
        ([4, 3], "first", 4),
        ([3, 4], "first", 3),
        ([3, 4], "third read", None),
        ([3, 4, 3], "third read", 3),
        ([2, 4], "higher", None),
        ([2, 4, 3], "higher", 3),
        ([2, 5, 4], "higher", 4),
        ([1, 5, 3], "higher", None),
        ([1, 3, 4, 6], "higher", None),
        (["blank", "blank"], "higher", "blank"),
        (["off topic", 3], "higher", None),
        (["off topic", 3, 4], "lower", 3),
        (["off topic", 3, "blank"], "lower", None),
    ],
)
def test_scores_are_settled_only_where_they_are_close(scores, rule, label):
    assert SCORE.settle(scores, rule) == label


def test_a_settled_score_was_given_by_someone_and_only_the_first_rule_minds_the_order():
    rng = random.Random(0)
    for _ in range(500):
        scores = rng.choices(range(1, 7), k=rng.randint(2, 6))
        for rule in ("higher", "lower", "third read"):
            label = SCORE.settle(scores, rule)
            assert label in [None, *scores]
            assert label == SCORE.settle(rng.sample(scores, len(scores)), rule)


def test_each_trait_is_settled_alone_and_one_gap_holds_the_essay_back():
    first = {"ideas": 2, "style": 5}
    assert TRAITS.settle([first, {"ideas": 3, "style": 4}], "higher") == {"ideas": 3, "style": 5}
    assert TRAITS.settle([first, {"ideas": 2, "style": 3}], "higher") is None
    assert TRAITS.common([first, {"ideas": 2, "style": 3}]) == {"ideas": 2}
    assert TRAITS.likeness(first, {"ideas": 2, "style": 3}) == 0.5


def test_spans_are_settled_only_when_all_are_the_same():
    assert SPANS.settle([[], []], "higher") == []
    assert SPANS.settle([[ANA], [ANA], [ANA, OSLO]], "higher") is None
    assert SPANS.common([[ANA], [ANA, OSLO]]) == [ANA]
    assert SPANS.likeness([ANA], [ANA, OSLO]) == pytest.approx(2 / 3)
    assert SPANS.current([[0, 3, "P"]]) == [ANA]


def test_span_differences_show_each_disputed_passage_as_each_person_marked_it():
    [[short, long]] = span_differences("Ana left Oslo city", [[ANA, OSLO], [ANA, [9, 18, "LOC"]]])
    assert short == [Piece("Ana left "), Piece("Oslo", "LOC"), Piece(" city")]
    assert long == [Piece("Ana left "), Piece("Oslo city", "LOC"), Piece("")]


def test_agreement_and_lean_match_hand_calculations():
    items = np.array([0, 0, 1, 1, 2, 2, 3, 3])
    assert CLASS.agreement(items, list("aaabbbbb")) == pytest.approx(1 - 7 * 2 / 30)
    assert SCORE.agreement(items, [1, 2, 2, 2, 3, 4, 4, 4]) == pytest.approx(0.8)
    assert SCORE.agreement(items, [2] * 8) is None
    assert SPANS.agreement(items[:2], [[ANA], [ANA, OSLO]]) == pytest.approx(2 / 3)
    assert CLASS.lean(list("aabb"), list("abbb")) == (0.25, "a")
    assert SCORE.lean([1, 2, 3, 4], [2, 2, 4, 4]).amount == -0.5

import numpy as np

from tamis.learning.features.words import word_offsets
from tamis.learning.tags import spans_to_tags, tags_to_spans

OFFSETS = word_offsets("Ada King Bo met in Rome")


def test_neighbouring_spans_of_one_type_stay_apart():
    spans = ((0, 8, 0), (9, 11, 0), (19, 23, 1))
    tags = spans_to_tags(spans, OFFSETS)
    assert tags.tolist() == [1, 2, 1, 0, 0, 3]
    assert tags_to_spans(tags, OFFSETS) == spans


def test_a_span_takes_the_words_it_touches_and_no_others():
    assert spans_to_tags([(3, 5, 0), (11, 12, 1)], OFFSETS).tolist() == [0, 1, 0, 0, 0, 0]


def test_the_first_of_two_spans_keeps_a_shared_word():
    assert spans_to_tags([(1, 8, 1), (0, 1, 0)], OFFSETS).tolist() == [1, 3, 0, 0, 0, 0]


def test_an_inside_tag_that_continues_nothing_starts_a_span():
    spans = tags_to_spans(np.array([2, 2, 4, 0, 4, 0]), OFFSETS)
    assert spans == ((0, 8, 0), (9, 11, 1), (16, 18, 1))


def test_a_text_with_no_words():
    tags = spans_to_tags([(0, 1, 0)], word_offsets(" "))
    assert tags_to_spans(tags, word_offsets(" ")) == ()

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.learning.features.ngrams import CHARACTER_COLUMNS, ngram_counts


def test_counts_match_a_count_by_hand():
    counts = ngram_counts(["The cat, the hat"])
    padded = [" the ", " cat, ", " the ", " hat "]
    characters = Counter(
        word[i : i + n] for word in padded for n in range(2, 6) for i in range(len(word) - n + 1)
    )
    assert sorted(counts[:, :CHARACTER_COLUMNS].data) == sorted(characters.values())
    # "the" twice; "cat", "," and "hat"; four pairs.
    assert sorted(counts[:, CHARACTER_COLUMNS:].data) == [1] * 7 + [2]


def test_case_spacing_and_composition_do_not_matter():
    counts = ngram_counts(["Café  au\r\nlait", "cafe\u0301 AU lait "])
    assert (counts[[0]] != counts[[1]]).nnz == 0


def test_ideographs_and_emoji_are_words():
    assert ngram_counts(["我爱你😀"])[:, CHARACTER_COLUMNS:].nnz == 4 + 3


def test_counts_stop_rather_than_wrap():
    assert ngram_counts(["ha " * 256]).data.min() == 255


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(), max_size=20), min_size=1, max_size=5))
def test_a_text_is_counted_alike_in_any_company(texts):
    together = ngram_counts(texts)
    for row, text in enumerate(texts):
        assert (together[[row]] != ngram_counts([text])).nnz == 0


def test_batches_are_joined_in_order():
    texts = [f"item {number}" for number in range(600)]
    assert np.array_equal(ngram_counts(texts)[[599]].indices, ngram_counts(texts[599:]).indices)


def test_fewer_character_columns_leave_the_others_as_they_are():
    texts, kept = ["The cat, the hat", "", "Vinegar dissolves marble"], CHARACTER_COLUMNS // 4
    whole, part = ngram_counts(texts).toarray(), ngram_counts(texts, kept).toarray()
    assert whole[:, kept:CHARACTER_COLUMNS].any()
    whole[:, kept:CHARACTER_COLUMNS] = 0
    assert np.array_equal(part, whole)

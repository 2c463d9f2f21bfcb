import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.learning.features.surface import MEASURES, surface_measures


def counts(text, *names):
    row = surface_measures([text])[0]
    return [round(float(np.expm1(row[MEASURES.index(name)]))) for name in names]


def test_counts_of_a_short_essay():
    text = "The cat slept... the CAT, however, dreamed!\r\n\r\nWhy"
    assert counts(text, "words", "distinct words", "long words") == [8, 6, 2]
    assert counts(text, "sentences", "commas", "paragraphs") == [3, 2, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("我爱北京。你呢？", [6, 2]), ("مرحبا بك؟ نعم.", [3, 2]), ("...", [0, 0])],
)
def test_words_and_sentences_in_other_scripts(text, expected):
    assert counts(text, "words", "sentences") == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(), max_size=5))
def test_measures_are_finite_and_ignore_the_other_texts(texts):
    together = surface_measures(texts)
    assert together.shape == (len(texts), len(MEASURES))
    assert np.isfinite(together).all()
    for text, row in zip(texts, together, strict=True):
        assert np.array_equal(surface_measures([text])[0], row)


def test_texts_too_long_to_measure_at_once():
    measures = surface_measures(["ab " * 60_000] * 4 + ["ab"])
    assert np.expm1(measures[:, MEASURES.index("words")]).round().tolist() == [60_000] * 4 + [1]

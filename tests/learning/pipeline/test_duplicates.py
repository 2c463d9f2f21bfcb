import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from tamis.learning.pipeline.duplicates import DuplicateFilter, distinct_texts


@pytest.mark.parametrize("vocabulary", [12, 400])
def test_equals_visiting_the_texts_one_by_one(vocabulary):
    rng = np.random.default_rng(vocabulary)
    words = rng.zipf(1.3, (1200, 5)) % vocabulary
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    vectors = TfidfVectorizer().fit_transform(texts).toarray()
    kept = []
    for position, vector in enumerate(vectors):
        if not (vectors[kept] @ vector > 0.8).any():
            kept.append(position)
    assert 10 < len(kept) < len(texts)
    assert distinct_texts(texts).tolist() == kept


def test_a_cosine_of_exactly_the_threshold_stays():
    vectors = csr_array(np.array([[1, 0], [0.8, 0.6], [0.81, -0.5864]], np.float32))
    assert DuplicateFilter().admit(vectors).tolist() == [True, True, False]


def test_texts_without_words():
    assert distinct_texts([]).tolist() == []
    assert distinct_texts(["!", "?"]).tolist() == [0, 1]
    assert distinct_texts(["!", "a cat", "A cat."]).tolist() == [0, 1]

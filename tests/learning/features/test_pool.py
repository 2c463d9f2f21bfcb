import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from tamis.learning.features.pool import Pool
from tamis.learning.task import Passage, Task

TASK = Task("class", "classification", ("a", "b"))
TEXTS = ["the cat sat on the mat", "the cat sat on a mat", "quantum flux", ""]


@pytest.fixture
def pool():
    return Pool.from_passages([Passage(text) for text in TEXTS], TASK)


def test_tfidf_agrees_with_scikit_learn(pool):
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(pool.features.ngrams.astype(float))
    assert abs(pool.tfidf(np.arange(4)) - expected).max() < 1e-6


def test_with_no_encoder_the_embedding_keeps_similarities(pool):
    rows = np.arange(4)
    vectors, tfidf = pool.embedding(rows), pool.tfidf(rows)
    assert vectors.dtype == np.float32
    assert np.allclose(vectors @ vectors.T, (tfidf @ tfidf.T).toarray(), atol=0.2)
    assert pool.embedding(rows[:0]).shape == (0, vectors.shape[1])


def test_no_context_differs_from_a_lone_sentence():
    contexts = [{}, {"previous": "", "next": None, "section": " "}, {"next": "B.", "section": "S"}]
    pool = Pool.from_passages([Passage("A.", context) for context in contexts], TASK)
    assert pool.features.context[:, :4].tolist() == [[0, 0, 0, 0], [1, 1, 1, 1], [1, 1, 0, 0]]

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from tamis.errors import TamisError
from tamis.learning.task import ignore_progress
from tamis_workers.neural import surprisal
from tamis_workers.neural.language_models import language_models
from tamis_workers.neural.text_cache import TextCache
from tests.workers.neural.lessons import case, encoder

TEXTS = ["the cat went home and saw the dog " * 5, "ada", "", "bob saw it " * 200]


def measure(folder, name=None):
    task, name = case("class").task, name or encoder(window=256)
    return language_models(task, encoder=name, llm=None, cache_dir=folder).surprisal


def test_is_the_cross_entropy_at_15_percent_of_the_tokens(tmp_path):
    vectors = measure(tmp_path)(TEXTS, 3)
    assert vectors.shape == (4, 128)
    assert np.count_nonzero(vectors, axis=1).tolist() == [6, 1, 0, 19]
    assert not vectors[:, [0, 127]].any()
    ids = AutoTokenizer.from_pretrained(encoder(window=256))(
        TEXTS[0], return_tensors="pt"
    ).input_ids
    logits = AutoModelForMaskedLM.from_pretrained(encoder(window=256))(ids).logits[0].detach()
    naive = torch.nn.functional.cross_entropy(logits, ids[0], reduction="none").numpy()
    sampled = np.flatnonzero(vectors[0])
    np.testing.assert_allclose(vectors[0, sampled], naive[sampled], atol=0.03)


def test_is_cached_per_text_and_seed(tmp_path, monkeypatch):
    first, other = measure(tmp_path)(TEXTS, 3), measure(tmp_path)(TEXTS, 4)
    assert not np.array_equal(first, other)
    np.testing.assert_allclose(measure(tmp_path / "apart")(TEXTS[:1], 3), first[:1], atol=0.03)
    monkeypatch.setattr(surprisal, "MaskedNetwork", None)
    np.testing.assert_array_equal(measure(tmp_path)(TEXTS[::-1], 3), first[::-1])


def test_an_encoder_with_no_masked_head_gives_way_to_one_that_has(tmp_path):
    AutoModel.from_pretrained(encoder()).save_pretrained(tmp_path / "bare")
    cache = TextCache(tmp_path / "cache.db")
    vectors = surprisal.Surprisal(str(tmp_path / "bare"), encoder(), cache, ignore_progress)
    assert vectors(TEXTS[:1], 0).any()


def test_a_missing_model_fails_only_when_used(tmp_path):
    vectors = measure(tmp_path, str(tmp_path))
    with pytest.raises(TamisError, match="could not be loaded"):
        vectors(TEXTS, 0)

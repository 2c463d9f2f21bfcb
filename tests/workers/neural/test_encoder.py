import shutil

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from tamis.learning.features.words import word_offsets
from tamis.learning.task import Task
from tamis_workers.neural.device import fast_dtype
from tamis_workers.neural.encoder import TransformerEncoder, load_encoder
from tamis_workers.neural.pretrained import ModelUnavailable
from tests.tiny_models import tiny_bert, tiny_tokenizer

CLASSES = Task("class", "moderation")
SPANS = Task("spans", "entities")
TEXTS = ["the cat sat", "", "a dog, zq!", "the dog sat", "the cat sat", "北京 👍🏽\r\ncafe\u0301"]
KNOWN = ["the cat sat dog"]
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("bert"), KNOWN)


def exact(name, task):
    return TransformerEncoder(name, task, CPU, torch.float32)


def cosines(first, second):
    return torch.cosine_similarity(torch.tensor(first).float(), torch.tensor(second).float())


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert", "electra", "mpnet"])
def test_gives_the_mean_of_the_networks_own_last_layer(architecture, tmp_path):
    tokenizer = tiny_tokenizer(KNOWN)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    network = AutoModel.from_config(config).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = [*TEXTS, "the cat sat " * 30]
    embedding = exact(str(tmp_path), CLASSES).encode(texts).embedding
    assert embedding.dtype == np.float16
    for text, vector in zip(texts, embedding, strict=True):
        states = network(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state
        assert np.allclose(vector, states[0].mean(dim=0).detach(), atol=2e-3)


def test_a_word_vector_is_the_mean_of_its_tokens(bert):
    vectors = exact(bert, SPANS).encode(TEXTS, list(map(word_offsets, TEXTS))).word_vectors
    assert len(vectors) == sum(len(word_offsets(text)) for text in TEXTS)
    inputs = AutoTokenizer.from_pretrained(bert)("a dog, zq!", return_tensors="pt")
    layers = AutoModel.from_pretrained(bert)(**inputs, output_hidden_states=True).hidden_states
    z_and_q = layers[1][0, 4:6]
    assert np.allclose(vectors[3 + 3], z_and_q.mean(dim=0).detach(), atol=2e-3)


def test_a_long_text_is_read_to_its_end(bert):
    texts = ["the cat " * 200 + ending for ending in ("sat", "dog")]
    encoding = exact(bert, SPANS).encode(texts, list(map(word_offsets, texts)))
    first, second = np.split(encoding.word_vectors, 2)
    assert len(first) == 401
    assert np.abs(first).sum(axis=1).all()
    assert np.allclose(first[:300], second[:300], atol=2e-3)
    assert not np.allclose(first[-1], second[-1], atol=0.1)
    assert not np.array_equal(*encoding.embedding)


def test_nothing_to_encode(bert):
    encoding = load_encoder(bert, SPANS).encode([], [])
    assert len(encoding.embedding) == len(encoding.word_vectors) == 0


def test_the_fast_precision_stays_close_to_single_precision(bert):
    fast = load_encoder(bert, CLASSES).encode(TEXTS).embedding
    assert cosines(fast, exact(bert, CLASSES).encode(TEXTS).embedding).min() > 0.999


def test_the_revision_follows_weights_and_layers_but_not_the_folder(bert, tmp_path):
    revision = load_encoder(bert, CLASSES).revision
    assert load_encoder(str(shutil.copytree(bert, tmp_path / "a")), CLASSES).revision == revision
    assert load_encoder(tiny_bert(tmp_path / "b", KNOWN, seed=1), CLASSES).revision != revision
    assert load_encoder(bert, Task("score", "essay")).revision != revision


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer.json"])
def test_an_incomplete_folder_is_refused(bert, tmp_path, lost):
    folder = shutil.copytree(bert, tmp_path / "model")
    (folder / lost).unlink()
    with pytest.raises(ModelUnavailable, match="could not be loaded"):
        load_encoder(str(folder), CLASSES)


def test_pickled_weights_are_refused(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "model")
    torch.save(AutoModel.from_pretrained(bert).state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelUnavailable, match="safetensors"):
        load_encoder(str(folder), CLASSES)


def test_missing_weights_are_not_replaced_by_random_ones(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "model")
    AutoConfig.from_pretrained(bert, num_hidden_layers=3).save_pretrained(folder)
    with pytest.raises(ModelUnavailable, match="lacks some of its weights"):
        load_encoder(str(folder), CLASSES)


def test_a_typed_special_token_is_read_as_text(bert):
    typed, spelt = exact(bert, CLASSES).encode(["[SEP]", "[ sep ]"]).embedding
    assert np.allclose(typed, spelt, atol=2e-3)


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_a_gpu_agrees_with_the_cpu(bert):
    texts = [*TEXTS, "the cat " * 200]
    words, gpu = list(map(word_offsets, texts)), torch.device("cuda")
    on_gpu = TransformerEncoder(bert, SPANS, gpu, fast_dtype(gpu))
    assert on_gpu.revision == exact(bert, SPANS).revision
    pairs = zip(on_gpu.encode(texts, words), exact(bert, SPANS).encode(texts, words), strict=True)
    for fast, reference in pairs:
        assert cosines(fast, reference).min() > 0.999

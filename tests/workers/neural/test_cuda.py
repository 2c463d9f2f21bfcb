"""What only an NVIDIA GPU can show. With one, all the other tests here run on it too."""

import gc

import numpy as np
import pytest
import torch

from tamis.learning.task import Evidence, Labels
from tamis_workers.neural import network
from tests.workers.neural.lessons import LEARNING, TEST, case, encoder

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU"),
]


@pytest.fixture(params=[torch.bfloat16, torch.float16], ids=["bf16", "fp16"])
def precision(request, monkeypatch):
    monkeypatch.setattr(network, "fast_dtype", lambda _: request.param)
    return request.param


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_learns_in_mixed_precision(learner, name, precision):
    seen = set()

    def record(layer, _, output):
        if isinstance(layer, torch.nn.Linear) and layer.out_features == 64:
            seen.add((output.device.type, layer.weight.dtype, output.dtype))

    with torch.nn.modules.module.register_module_forward_hook(record):
        model = case(name).fit(learner)
    assert seen == {("cuda", torch.float32, precision)}
    assert all(member.losses[-1] < member.losses[0] / 2 for member in model.members)
    assert case(name).quality(model) > 0.9


def test_dropout_masks_and_gradients_are_those_of_the_cpu(precision):
    data = case("class")
    model = data.fit(options={"epochs": 5}, needs=frozenset({"gradients"}))

    def measured():
        samples = np.stack(list(model.dropout_samples(data.pool, TEST, 4, seed=0)))
        return samples, model.gradient_variance(data.pool, TEST, data.values[TEST])

    samples, variances = measured()
    own = model.members[0].network
    own.device, own.precision = torch.device("cpu"), torch.float32
    exact_samples, exact_variances = measured()
    assert np.abs(samples - exact_samples).mean() < samples.std(0).mean() / 5
    np.testing.assert_allclose(variances, exact_variances, rtol=0.15)


def test_recovers_from_really_running_out_of_memory():
    data = case("class")
    pool, rows = data.pool_of(*["ada " * 500, "bob " * 500] * 32)
    values = rows % 2
    options = {"encoder": encoder("bert", 256, 4, 512), "batch_size": 64, "learning_rate": 1e-4}
    gc.collect()
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 400 * 2**20
    failures = torch.cuda.memory_stats().get("num_ooms", 0)
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        model = data.fit(options=options, pool=pool, evidence=Evidence(Labels(rows, values)))
        np.testing.assert_array_equal(model.predict(pool, rows).values, values)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
    assert "Memory ran short" in model.notes[0]


def test_an_ensemble_holds_one_network_on_the_gpu_at_a_time():
    data = case("class")
    model = data.fit("pet", {"epochs": 1})
    counts = []
    model.progress = lambda *_: counts.append(
        sum(m.network.head.weight.is_cuda for m in model.members)
    )
    model.predict(data.pool, TEST)
    assert counts == [1, 1]

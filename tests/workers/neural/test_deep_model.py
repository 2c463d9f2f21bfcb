"""What strategies ask of a deep model."""

import numpy as np
import pytest
import torch
from scipy.special import softmax

from tamis.errors import TamisError
from tamis.learning.loop import run_round
from tamis.learning.method import Method
from tamis.learning.task import Evidence, Labels
from tamis_workers.neural import checkpoints, deep_model, network
from tamis_workers.neural.language_models import language_models
from tests.workers.neural.lessons import LEARNING, TEST, TRAIN, case, encoder, trained


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_a_dropout_pass_uses_one_mask_for_all_items(learner, name):
    data, model = case(name), trained(learner, name)
    plain = model.predict(data.pool, TEST[:1]).probabilities
    alone = np.stack(list(model.dropout_samples(data.pool, TEST[:1], 3, seed=1)))
    rows = np.concatenate([TEST[:1], TEST, TEST[:1]])
    among = np.stack(list(model.dropout_samples(data.pool, rows, 3, seed=1)))
    other = np.stack(list(model.dropout_samples(data.pool, TEST[:1], 3, seed=2)))

    def gap(first, second):
        return np.abs(np.log(first + 1e-9) - np.log(second + 1e-9)).mean()

    assert alone.shape == (3, *plain.shape)
    between = min(gap(alone, other), gap(alone, np.roll(alone, 1, axis=0)))
    assert gap(alone, among[:, : len(plain)]) < between / 4
    assert gap(alone, among[:, -len(plain) :]) < between / 4
    np.testing.assert_array_equal(model.predict(data.pool, TEST[:1]).probabilities, plain)


def test_the_head_input_is_what_the_last_layer_reads(monkeypatch):
    monkeypatch.setattr(deep_model, "_ITEMS_AT_ONCE", 25)
    data, model = case("class"), trained("fine-tune", "class")
    head = model.members[0].network.head
    logits = head(torch.as_tensor(model.head_input(data.pool, TEST), device=head.weight.device))
    probabilities = model.predict(data.pool, TEST).probabilities
    np.testing.assert_allclose(softmax(logits.detach().cpu(), axis=1), probabilities, atol=1e-5)


def naive_gradients(member, passage, label):
    """Through plain transformers, for one item, at each checkpoint."""
    own, kept, outputs = member.network, checkpoints.copy_weights(member.network), []
    ids = own.tensor([member.layout.read([passage]).pieces[0].ids])
    with own.model.bert.embeddings.register_forward_hook(lambda *call: outputs.append(call[2])):
        gradients = [
            torch.autograd.grad(own.model(ids).logits[0, label], outputs[-1])[0]
            for _ in member.checkpoints.visit(own)
        ]
    checkpoints.restore_weights(own, kept)
    return torch.cat(gradients).cpu().numpy()


def test_gradient_variance_equals_the_naive_one(monkeypatch):
    monkeypatch.setattr(network, "fast_dtype", lambda _: torch.float32)
    monkeypatch.setattr(checkpoints, "_ELEMENTS_AT_ONCE", 32 * 20)
    data, rows, labels = case("class"), TEST[:5], np.array([0, 1, 1, 0, 1])
    model = data.fit(needs=frozenset({"gradients"}), options={"epochs": 7})
    before = model.predict(data.pool, rows).probabilities
    items = zip(data.pool.passages(rows), labels, strict=True)
    naive = [naive_gradients(model.members[0], *item) for item in items]
    assert len(naive[0]) == 20
    variances = model.gradient_variance(data.pool, rows, labels)
    np.testing.assert_allclose(variances, [g.var(0).mean() for g in naive], rtol=1e-3)
    deviations = model.gradient_variance(data.pool, rows, labels, deviation=True)
    np.testing.assert_allclose(deviations, [g.std(0).mean() for g in naive], rtol=1e-3)
    np.testing.assert_array_equal(model.predict(data.pool, rows).probabilities, before)


@pytest.mark.parametrize(("learner", "name"), [("pet", "class"), ("ccw", "context")])
def test_the_other_classifiers_give_gradients(learner, name):
    data, rows = case(name), TEST[:4]
    assert (trained(learner, name).gradient_variance(data.pool, rows, data.values[rows]) > 0).all()


def test_checkpoints_are_kept_only_for_a_strategy_that_needs_them():
    data = case("class")
    with pytest.raises(TamisError, match="no training checkpoints"):
        data.fit(options={"epochs": 1}).gradient_variance(data.pool, TEST, data.values[TEST])


@pytest.mark.parametrize("learner", ["fine-tune", "pet"])
def test_training_dynamics_single_out_wrong_labels(learner):
    data = case("class")
    values = data.values[TRAIN]
    values[[5, 40]] ^= 1
    rows, chances = data.fit(
        learner, evidence=Evidence(given=Labels(TRAIN, values))
    ).training_dynamics()
    assert chances.shape == (10, len(TRAIN))
    assert set(rows[chances.mean(0).argsort()[:2]]) == {5, 40}


@pytest.mark.parametrize(
    ("learner", "name", "strategy"),
    [
        ("pet", "class", "alps"),
        ("fine-tune", "class", "vog"),
        ("fine-tune", "class", "badge"),
        ("ccw", "context", "dbal"),
        ("fine-tune", "score", "batchbald"),
        ("fine-tune", "spans", "fluctuation-history"),
    ],
)
def test_two_rounds_of_the_loop(learner, name, strategy, tmp_path):
    data, memory, model, rows = case(name), {}, None, TRAIN[:16]
    method = Method(learner, strategy, {"encoder": encoder(), "epochs": 2, "start": "previous"})
    models = language_models(data.task, encoder=encoder(), llm=None, cache_dir=tmp_path)
    for seed in range(2):
        outcome = run_round(
            data.task,
            data.pool,
            Evidence(data.labels(rows)),
            np.setdiff1d(TEST, rows),
            method,
            size=5,
            seed=seed,
            memory=memory,
            previous=model,
            language_models=models,
        )
        model, rows = outcome.model, np.union1d(rows, outcome.selection.rows)
    assert (len(rows), outcome.selection.note) == (26, "")

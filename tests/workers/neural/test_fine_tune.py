import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel, pipeline

from tamis.errors import TamisError
from tamis.learning.learners.table import LEARNERS
from tamis.learning.task import Evidence, Labels, Task
from tamis_workers.neural import fine_tune, network
from tamis_workers.neural.fitting import training_labels
from tests.workers.neural.lessons import (
    LEARNING,
    TEST,
    TRAIN,
    VALIDATION,
    case,
    encoder,
    trained,
)


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_learns(learner, name):
    model = trained(learner, name)
    assert all(member.losses[-1] < member.losses[0] / 2 for member in model.members)
    assert case(name).quality(model) > 0.9


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_a_saved_model_predicts_the_same(learner, name, tmp_path):
    data, model = case(name), trained(learner, name)
    model.save(tmp_path)
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}
    before = model.predict(data.pool, TEST)
    after = LEARNERS[learner].load(tmp_path, data.task).predict(data.pool, TEST)
    np.testing.assert_allclose(after.probabilities, before.probabilities, atol=1e-6)
    np.testing.assert_allclose(before.probabilities.sum(-1), 1, atol=1e-5)
    assert ((before.confidence > 0) & (before.confidence <= 1)).all()


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_no_rows_and_blank_texts(learner, name):
    model = trained(learner, name)
    pool, rows = case(name).pool_of("", " \u200b", "\ufffd", "[MASK] [SEP] ada")
    for chosen in (rows, rows[:1], rows[:0]):
        assert len(model.predict(pool, chosen).values) == len(chosen)
        assert model.head_input(pool, chosen).shape == (len(chosen), 32)


def test_plain_transformers_runs_a_saved_model(tmp_path):
    def plain(name, kind, **options):
        trained("fine-tune", name).save(tmp_path / name)
        ours = trained("fine-tune", name).predict(*case(name).pool_of(text))
        return ours, pipeline(kind, str(tmp_path / name), device="cpu")(text, **options)

    text = "ada saw the cat new york"
    ours, theirs = plain("class", "text-classification")
    assert theirs == [{"label": "good", "score": pytest.approx(ours.confidence[0], abs=0.01)}]
    ours, theirs = plain("score", "text-classification", top_k=None)
    scores = {row["label"]: row["score"] for row in theirs}
    assert [scores["ideas"], scores["style"]] == pytest.approx(ours.mean[0], abs=0.3)
    ours, theirs = plain("spans", "token-classification")
    assert [row["entity"] for row in theirs] == ["B-person", "B-place", "I-place"]
    assert ours.values[0] == ((0, 3, 0), (16, 24, 1))


@pytest.mark.parametrize(
    ("architecture", "learner", "name", "recipe"),
    [
        ("deberta-v2", "fine-tune", "score", "barber"),
        ("deberta-v2", "fine-tune", "spans", "default"),
        ("roberta", "fine-tune", "spans", "kohl"),
        ("roberta", "fine-tune", "class", "pelicon"),
        ("distilbert", "pet", "class", "default"),
    ],
)
def test_other_architectures_and_the_papers_recipes(architecture, learner, name, recipe):
    data, options = case(name), {"encoder": encoder(architecture), "recipe": recipe}
    model = data.fit(learner, options | ({"only_pattern": 1} if learner == "pet" else {}))
    assert data.quality(model) > 0.85
    first, second = model.dropout_samples(*data.pool_of("ada good " * 100, "bob"), 2, seed=0)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_learns_in_each_precision(precision, monkeypatch):
    monkeypatch.setattr(network, "fast_dtype", lambda _: precision)
    assert case("class").quality(case("class").fit()) > 0.9


def test_the_same_seed_gives_the_same_model():
    data = case("class")
    one, same, other = (data.fit(options={"epochs": 1}, seed=seed) for seed in (1, 1, 2))
    assert one.members[0].losses == same.members[0].losses != other.members[0].losses


def test_training_only_the_rows_in_use_equals_training_the_whole_table(monkeypatch):
    monkeypatch.setattr(network, "fast_dtype", lambda _: torch.float32)
    options = {"epochs": 2, "weight_decay": 0, "learning_rate": 1e-3}
    compact = case("class").fit(options=options).members[0].network
    monkeypatch.setattr(network.Network, "unfreeze", lambda *_, **__: None)
    whole = case("class").fit(options=options).members[0].network
    assert len(compact.rows.ids) < len(compact.table.weight) / 4
    torch.testing.assert_close(compact.table.weight, whole.table.weight, atol=1e-5, rtol=0)
    pretrained = AutoModel.from_pretrained(encoder()).get_input_embeddings().weight
    assert not torch.allclose(compact.table.weight.cpu(), pretrained, atol=1e-4)


def test_answers_override_given_labels():
    answered = Labels(np.array([2, 7]), np.array([1, 1]))
    given = Labels(np.array([1, 2, 3]), np.array([0, 0, 1]))
    labels = training_labels(Evidence(answered, given))
    assert dict(zip(labels.rows, labels.values, strict=True)) == {1: 0, 2: 1, 3: 1, 7: 1}
    data = case("class")
    assert data.quality(data.fit(evidence=Evidence(given=data.labels(TRAIN)))) > 0.9


@pytest.mark.parametrize(("learner", "name"), LEARNING)
def test_too_little_to_learn_from(learner, name):
    data = case(name)
    nothing = np.fromiter([()], object) if name == "spans" else data.values[:1]
    assert data.fit(learner, evidence=Evidence(Labels(TRAIN[:1], nothing))) is None
    assert data.fit(learner, evidence=Evidence(weak=Labels(TRAIN[:2], np.arange(2)))) is None


def test_stops_early_and_keeps_the_best_epoch():
    data = case("class")
    contrary = Labels(VALIDATION, 1 - data.values[VALIDATION])
    figures = []
    training = data.training({"epochs": 30, "patience": 3}, validation=contrary)
    model = fine_tune.fit(training, lambda _, quality: figures.append(quality))
    assert len(figures) == len(model.members[0].losses) < 10
    assert figures[-1] < max(figures) == model.members[0].quality
    assert replace(data, values=1 - data.values).quality(model, VALIDATION) == max(figures)
    assert f"Epoch {np.argmax(figures) + 1} of 30" in model.notes[0]


def test_a_scores_deviation_is_its_validation_error():
    data = case("score")
    model = data.fit(options={"epochs": 3}, validation=data.labels(VALIDATION))
    prediction = model.predict(data.pool, VALIDATION)
    error = np.sqrt(((prediction.mean - data.values[VALIDATION]) ** 2).mean(0))
    np.testing.assert_allclose(prediction.deviation[0], error, rtol=1e-4)
    assert prediction.probabilities.shape == (len(VALIDATION), 2, 31)


@pytest.mark.parametrize("learner", ["fine-tune", "pet"])
def test_continues_from_the_last_model_without_changing_it(learner):
    data, last = case("class"), trained(learner, "class")
    before = last.predict(data.pool, TEST).probabilities
    continued = data.fit(learner, {"epochs": 1, "start": "previous"}, previous=last)
    restarted = data.fit(learner, {"epochs": 1}, previous=last)
    assert continued.members[0].losses[0] < 0.3 < restarted.members[0].losses[0]
    np.testing.assert_array_equal(last.predict(data.pool, TEST).probabilities, before)
    assert len(continued.members[0].network.table._forward_hooks) == 1


def test_restarts_when_the_labels_have_changed(tmp_path):
    last = trained("fine-tune", "class")
    data = replace(case("class"), task=Task("class", "classification", ("good", "bad", "other")))
    model = data.fit(options={"epochs": 1, "start": "previous"}, previous=last)
    assert model.predict(data.pool, TEST).probabilities.shape == (len(TEST), 3)
    last.save(tmp_path)
    for labels in (data.task.labels, ("bad", "good")):
        with pytest.raises(TamisError, match="labels have changed"):
            LEARNERS["fine-tune"].load(tmp_path, replace(data.task, labels=labels))
    renamed = replace(data.task, labels=("fine", "bad"), former_labels=(("good", "fine"),))
    assert case("class").quality(LEARNERS["fine-tune"].load(tmp_path, renamed)) > 0.9
    assert data.fit(options={"epochs": 1, "encoder": str(tmp_path)}) is not None


@pytest.mark.parametrize("learner", ["fine-tune", "pet"])
def test_a_dropped_model_frees_its_weights_at_once(learner):
    gc.disable()
    try:
        model = case("class").fit(
            learner, {"epochs": 1}, validation=case("class").labels(VALIDATION)
        )
        weights = weakref.ref(model.members[0].network.table.weight)
        del model
        assert weights() is None
    finally:
        gc.enable()


class Cancelled(Exception):
    pass


@pytest.mark.parametrize("learner", ["fine-tune", "pet"])
def test_reports_progress_and_can_be_cancelled(learner):
    def cancel(share, step):
        if share > 0.3:
            raise Cancelled

    data, shares = case("class"), []
    model = data.fit(
        learner,
        {"epochs": 2},
        validation=data.labels(VALIDATION),
        progress=lambda share, _: shares.append(share),
    )
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(Cancelled):
        data.fit(learner, progress=cancel)
    model.progress = cancel
    with pytest.raises(Cancelled):
        model.predict(data.pool, np.tile(TEST, 40))


def test_counts_truncated_items():
    data = case("class")
    pool, rows = data.pool_of("ada " * 30, "bob", "bob " * 15, "ada " * 14)
    evidence = Evidence(Labels(rows[:2], np.arange(2)))
    model = data.fit(options={"epochs": 1, "max_length": 16}, pool=pool, evidence=evidence)
    model.predict(pool, rows)
    assert model.notes == [
        "1 of 2 training items were cut to 16 tokens.",
        "2 of 4 predicted items were cut to 16 tokens.",
    ]


def test_a_tagger_reads_all_of_a_long_text():
    data = case("spans")
    model = data.fit(options={"max_length": 16})
    text = " ".join(passage.text for passage in data.pool.passages(TEST))
    prediction = model.predict(*data.pool_of("bob", text))
    assert prediction.word_starts.tolist() == [0, 1, 1 + len(text.split())]
    people = [text[start:end] for start, end, kind in prediction.values[1] if kind == 0]
    assert people == [word for word in text.split() if word in ("ada", "bob")]
    assert model.notes == []


def limit_memory(monkeypatch, tokens):
    read = network.Network.head_input

    def limited(self, pieces):
        if len(pieces) * max(len(piece.ids) for piece in pieces) > tokens:
            raise torch.OutOfMemoryError("out of memory")
        return read(self, pieces)

    monkeypatch.setattr(network.Network, "head_input", limited)


def test_less_memory_gives_the_same_updates_in_smaller_batches(monkeypatch):
    monkeypatch.setattr(network, "fast_dtype", lambda _: torch.float32)
    monkeypatch.setattr(network.Network, "train", lambda self, mode=True: self.model.eval())
    roomy = case("spans").fit(options={"epochs": 2})
    limit_memory(monkeypatch, 50)
    tight = case("spans").fit(options={"epochs": 2})
    assert tight.members[0].losses == pytest.approx(roomy.members[0].losses, rel=1e-3)
    assert "Memory ran short" in tight.notes[0]
    assert case("spans").quality(roomy) == case("spans").quality(tight)


def test_no_memory_for_one_item(monkeypatch):
    limit_memory(monkeypatch, 3)
    with pytest.raises(TamisError, match="even with one item"):
        case("class").fit()


@pytest.mark.parametrize("learner", ["fine-tune", "pet", "ccw"])
def test_a_missing_model_is_named(learner, tmp_path):
    with pytest.raises(TamisError, match=f"“{tmp_path}” could not be loaded"):
        case("class").fit(learner, {"encoder": str(tmp_path)})


def test_ccw_without_context_cannot_see_it():
    assert case("context").quality(case("context").fit("ccw", {"context": False})) < 0.7

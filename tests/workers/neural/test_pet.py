from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer, pipeline

from tamis.errors import TamisError
from tamis.learning.learners.recipes import PAPER_RECIPES
from tamis.learning.task import Passage
from tamis_workers.neural.member import open_member
from tamis_workers.neural.objectives import Distillation
from tamis_workers.neural.pet import per_pattern
from tests.workers.neural.lessons import TEST, TRAIN, VALIDATION, case, encoder, trained

DATA = case("class")


def test_the_ensemble_is_the_accuracy_weighted_mean_of_the_patterns_logits():
    model = trained("pet", "class")
    patterns = per_pattern(model)
    assert list(patterns) == ["{x} This text is [mask].", "{x} Category: [mask]."]
    weights = []
    for member in model.members:
        untrained = open_member(encoder(), member.form, 64)
        inputs = untrained.layout.read(DATA.pool.passages(TRAIN))
        guesses = untrained.network.infer(inputs, lambda _: None).argmax(1)
        weights.append((guesses == DATA.values[TRAIN]).mean())
    assert [member.weight for member in model.members] == weights
    logs = [np.log(own.predict(DATA.pool, TEST).probabilities) for own in patterns.values()]
    expected = softmax(np.average(logs, axis=0, weights=weights), axis=1)
    np.testing.assert_allclose(model.predict(DATA.pool, TEST).probabilities, expected, atol=1e-5)


def test_plain_transformers_fills_the_mask_alike(tmp_path):
    model = trained("pet", "class")
    model.save(tmp_path)
    fill = pipeline("fill-mask", str(tmp_path / "member-2"), device="cpu")
    rows = fill("the bob Category: [MASK].", targets=["good", "bad"])
    theirs = np.array([row["score"] for row in sorted(rows, key=lambda r: r["token_str"] == "bad")])
    ours = per_pattern(model)["{x} Category: [mask]."].predict(*DATA.pool_of("the bob"))
    np.testing.assert_allclose(
        np.log(ours.probabilities[0]), np.log(theirs / theirs.sum()), atol=0.1
    )


def test_a_long_verbalizer_scores_its_mean_log_probability(tmp_path):
    options = {"patterns": ["[mask]: {x}"], "verbalizers": {"Good": "new york"}}
    model = DATA.fit("pet", options)
    assert DATA.quality(model) > 0.9
    model.save(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    ids = tokenizer("[MASK] [MASK]: the ada", return_tensors="pt").input_ids
    logs = (
        AutoModelForMaskedLM.from_pretrained(tmp_path)(ids)
        .logits[0]
        .log_softmax(-1)
        .detach()
        .numpy()
    )
    new, york, bad = tokenizer.convert_tokens_to_ids(["new", "york", "bad"])
    logits, _ = model.logits(*DATA.pool_of("the ada"), lambda _: None)
    assert logits[0] == pytest.approx([(logs[1, new] + logs[2, york]) / 2, logs[1, bad]], abs=0.1)


def test_keeps_the_best_patterns_models():
    options = {"result": "best-pattern", "repeats": 2, "epochs": 2}
    model = DATA.fit("pet", options, validation=DATA.labels(VALIDATION))
    ((pattern, _),) = per_pattern(model).items()
    figures = {note.split("”")[0][1:]: note.split()[-4] for note in model.notes[:2]}
    assert figures[pattern] == max(figures.values())
    assert len(model.members) == 2
    assert model.members[0].losses != model.members[1].losses


def test_distils_into_a_plain_classifier(tmp_path):
    options = {"result": "distilled", "distil_items": 20, "language_model_weight": 0.01}
    model = DATA.fit("pet", options, unlabelled=VALIDATION, needs=frozenset({"gradients"}))
    assert DATA.quality(model) > 0.9
    assert model.gradient_variance(DATA.pool, TEST[:3], DATA.values[TEST[:3]]).all()
    model.save(tmp_path)
    classify = pipeline("text-classification", str(tmp_path), device="cpu")
    assert [row["label"] for row in classify(["the cat ada", "the cat bob"])] == ["good", "bad"]


def test_the_masked_loss_teaches_the_unlabelled_text():
    def loss_after(share):
        options = {"only_pattern": 1, "language_model_weight": share}
        member = DATA.fit("pet", options, unlabelled=VALIDATION).members[0]
        network, (piece,) = member.network, member.layout.read([Passage("the cat saw")]).pieces
        ids = [*piece.ids[:2], member.tokens.tokenizer.mask_token_id, *piece.ids[3:]]
        logs = network.log_probabilities(network.head_input([piece._replace(ids=ids, slots=[2])]))
        return -logs[0, piece.ids[2]].item()

    assert loss_after(0.5) < loss_after(0) - 0.5


def test_the_distillation_loss():
    objective = Distillation(DATA.task, PAPER_RECIPES["alpet"])
    teacher = objective.targets(2 * np.log([[0.9, 0.1]]), ()).values
    loss = objective.losses(torch.zeros(1, 2), torch.as_tensor(teacher))
    assert loss.item() == pytest.approx(4 * 0.3681, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"verbalizers": {"good": "好"}}, "“好” for “good” is not in the encoder’s vocabulary"),
        ({"verbalizers": {"good": " "}}, "for “good” is not in the encoder’s vocabulary"),
        ({"verbalizers": {"good": "marvellous"}}, "takes 10 tokens"),
        ({"verbalizers": {"good": "BAD"}}, "“good” and “bad” are the same word"),
        ({"verbalizers": {"fine": "good"}}, "not one of this project’s labels"),
        ({"patterns": ["{x} [mask]out"], "verbalizers": {"good": "with"}}, "runs into the letters"),
        ({"patterns": ["{x} [mask]", "{x} [mask]" + " a" * 60]}, "leaves no room"),
        ({"patterns": ["{x} is it"]}, r"must hold {x} once and \[mask\] once"),
        ({"only_pattern": 3}, "no pattern 3"),
    ],
)
def test_what_does_not_fit_is_named_before_any_training(options, cause):
    steps = []
    with pytest.raises(TamisError, match=cause):
        DATA.fit("pet", options, progress=lambda _, step: steps.append(step))
    assert not any("Training" in step for step in steps)


def test_refuses_an_encoder_with_no_masked_head(tmp_path):
    AutoModel.from_pretrained(encoder()).save_pretrained(tmp_path)
    with pytest.raises(TamisError, match="no trained masked-language-model head"):
        DATA.fit("pet", {"encoder": str(tmp_path)})


def test_the_citation_preset_needs_no_settings():
    task = replace(DATA.task, preset="citation", labels=("needs citation", "fine as is"))
    model = replace(DATA, task=task).fit("pet", {"only_pattern": 1})
    assert model.members[0].form["verbalizers"] == {
        "needs citation": "with",
        "fine as is": "without",
    }
    assert DATA.quality(model) > 0.9

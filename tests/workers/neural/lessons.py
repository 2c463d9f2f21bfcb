"""Small tasks that a tiny network learns in a second, and the networks for them."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForMaskedLM

from tamis.learning.evaluation.metrics import metric
from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task
from tests.tiny_models import tiny_tokenizer

FILLER = ["the", "a", "cat", "dog", "went", "home", "and", "saw", "it", "there"]
WORDS = "good bad ada bob paris new york this text is category with without"
TRAIN, VALIDATION, TEST = np.arange(64), np.arange(64, 96), np.arange(96, 160)

_FOLDER = TemporaryDirectory()
_ARCHITECTURES = {
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 16,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
        "type_vocab_size": 0,
    },
    "distilbert": {"hidden_dim": 64},
}


@cache
def encoder(architecture="bert", width=32, layers=1, window=64):
    """`deberta-v2` has DeBERTaV3's settings."""
    folder = Path(_FOLDER.name, f"{architecture}-{width}-{layers}-{window}")
    tokenizer = tiny_tokenizer([*FILLER, WORDS], window=window)
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        pad_token_id=0,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=window,
        initializer_range=0.05,
        **_ARCHITECTURES.get(architecture, {}),
    )
    torch.manual_seed(0)
    model = AutoModelForMaskedLM.from_config(config)
    # Words stand out from positions, as they do in a trained encoder.
    model.get_input_embeddings().weight.data *= 4
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@dataclass(frozen=True)
class Case:
    task: Task
    pool: Pool
    values: np.ndarray

    def labels(self, rows):
        return Labels(rows, self.values[rows])

    def training(self, options=None, seed=0, **fields):
        epochs = {"class": 10, "spans": 15, "score": 30}[self.task.kind]
        usual = {"encoder": encoder(), "learning_rate": 5e-3, "epochs": epochs, "batch_size": 16}
        evidence = Evidence(self.labels(TRAIN))
        rng = np.random.default_rng(seed)
        training = Training(self.task, self.pool, evidence, rng, usual | (options or {}))
        return replace(training, **fields)

    def fit(self, learner="fine-tune", options=None, **fields):
        return LEARNERS[learner].fit(self.training(options, **fields))

    def quality(self, model, rows=TEST):
        return metric(self.task, self.values[rows], model.predict(self.pool, rows).values)

    def pool_of(self, *texts):
        return Pool.from_passages([Passage(text) for text in texts], self.task), np.arange(
            len(texts)
        )


def _sentence(rng, *cues):
    parts = [*rng.choice(FILLER, rng.integers(2, 7)), *cues]
    return " ".join(parts[index] for index in rng.permutation(len(parts)))


@cache
def case(name):
    """`class`, `score`, `spans`, or `context`, where only the previous sentence tells."""
    rng, count = np.random.default_rng(0), 160
    if name == "spans":
        task = Task("spans", "entities", ("person", "place"))
        names = [
            (rng.choice(["ada", "bob"]), rng.choice(["paris", "new york"])) for _ in range(count)
        ]
        passages = [Passage(_sentence(rng, *pair)) for pair in names]
        spans = (
            tuple(sorted((at := text.index(n), at + len(n), k) for k, n in enumerate(pair)))
            for (text, _), pair in zip(passages, names, strict=True)
        )
        values = np.fromiter(spans, object, count)
    elif name == "score":
        task = Task("score", "essay", scale=(10, 40), traits=("ideas", "style"))
        cues = rng.integers(2, size=(count, 2))
        passages = [Passage(_sentence(rng, ["bad", "good"][a], ["ada", "bob"][b])) for a, b in cues]
        values = 15.0 + 20 * cues
    else:
        task = Task("class", "classification", ("good", "bad"))
        values = rng.integers(2, size=count)
        passages = [Passage(_sentence(rng, ["ada", "bob"][value])) for value in values]
        if name == "context":
            passages = [Passage(_sentence(rng), {"previous": text}) for text, _ in passages]
    return Case(task, Pool.from_passages(passages, task), values)


LEARNING = [
    ("fine-tune", "class"),
    ("fine-tune", "score"),
    ("fine-tune", "spans"),
    ("pet", "class"),
    ("ccw", "context"),
]


@cache
def trained(learner, name):
    return case(name).fit(learner, needs=frozenset({"gradients"}))

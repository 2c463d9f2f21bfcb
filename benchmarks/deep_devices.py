"""Times the deep learners on this machine's best device, with nothing to download.

The networks have the real encoders' sizes but random weights, and the texts are random words,
so only the times and the memory mean anything.
"""

import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForMaskedLM, BertTokenizer

from tamis.learning.features.pool import Pool
from tamis.learning.learners.table import LEARNERS
from tamis.learning.model import Training
from tamis.learning.task import Evidence, Labels, Passage, Task
from tamis_workers.neural.device import best_device, fast_dtype

WORDS = [f"w{number}" for number in range(20_000)]
POOL = 10_000
BASE = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
ARCHITECTURES = {
    "MiniLM": ("bert", {"vocab_size": 250_037, "hidden_size": 384, "intermediate_size": 1536}),
    "mBERT": ("bert", {"vocab_size": 119_547}),
    "distilroberta": ("roberta", {"num_hidden_layers": 6, "max_position_embeddings": 514}),
    "DeBERTaV3": (
        "deberta-v2",
        {
            "vocab_size": 128_100,
            "num_hidden_layers": 12,
            "relative_attention": True,
            "position_buckets": 256,
            "norm_rel_ebd": "layer_norm",
            "share_att_key": True,
            "pos_att_type": ["p2c", "c2p"],
            "position_biased_input": False,
        },
    ),
}
CLASSES = Task("class", "classification", ("w1", "w2"))


class Run(NamedTuple):
    architecture: str
    learner: str
    task: Task
    labels: int
    tokens: int
    options: dict


RUNS = (
    Run("MiniLM", "fine-tune", CLASSES, 200, 30, {"epochs": 10}),
    Run("mBERT", "pet", CLASSES, 600, 50, {"recipe": "alpet", "only_pattern": 1, "repeats": 1}),
    Run("distilroberta", "fine-tune", Task("spans", "entities", ("name",)), 400, 30, {}),
    Run("DeBERTaV3", "fine-tune", Task("score", "essay", scale=(0, 1)), 256, 300, {}),
)


def build(architecture: str, folder: str) -> None:
    kind, sizes = ARCHITECTURES[architecture]
    config = AutoConfig.for_model(kind, pad_token_id=0, **BASE | sizes)
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)


def timed(name: str, work: Callable[[], object]) -> object:
    started = time.perf_counter()
    result = work()
    print(f"  {name}: {time.perf_counter() - started:.1f} s", flush=True)
    return result


def measure(run: Run, folder: str) -> None:
    rng, words = np.random.default_rng(0), np.array(WORDS)
    lengths = rng.integers(run.tokens // 3, 5 * run.tokens // 3, POOL)
    passages = [Passage(" ".join(rng.choice(words, length))) for length in lengths]
    pool, rows = Pool.from_passages(passages, run.task), np.arange(run.labels)
    values = {
        "class": rows % 2,
        "score": rows[:, None] % 2.0,
        "spans": np.fromiter([((0, 2, 0),)] * len(rows), object),
    }[run.task.kind]

    def fit(needs: frozenset[str] = frozenset(), **changes: object) -> object:
        options, evidence = (
            run.options | {"encoder": folder} | changes,
            Evidence(Labels(rows, values)),
        )
        return LEARNERS[run.learner].fit(Training(run.task, pool, evidence, rng, options, needs))

    print(f"{run.architecture}, {run.learner}, {run.task.kind}, {run.tokens} tokens, {run.options}")
    timed("first epoch of a new process or size", lambda: fit(epochs=1))
    model = timed(f"train on {run.labels}", fit)
    timed(f"predict {POOL}", lambda: model.predict(pool, np.arange(POOL)))
    if run.task.kind == "class":
        some = np.arange(2000)
        timed("10 dropout passes over 2000", lambda: list(model.dropout_samples(pool, some, 10, 0)))
        model = timed("train with checkpoints", lambda: fit(frozenset({"gradients"})))
        timed("gradient variance of 2000", lambda: model.gradient_variance(pool, some, some % 2))


def main() -> None:
    device = best_device()
    cuda = device.type == "cuda"
    print(torch.cuda.get_device_name() if cuda else device, fast_dtype(device), torch.__version__)
    for run in RUNS:
        with tempfile.TemporaryDirectory() as folder:
            build(run.architecture, folder)
            measure(run, folder)
        if cuda:
            print(f"  peak GPU memory: {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB")
            torch.cuda.reset_peak_memory_stats()


if __name__ == "__main__":
    main()

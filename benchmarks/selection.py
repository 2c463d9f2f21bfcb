"""Times the strategies on synthetic features.

    python benchmarks/selection.py peer                 # needs `pip install scikit-activeml`
    python benchmarks/selection.py all --items 1000000

Only the picking is timed: every tool gets its predictions ready-made. Tamis runs with its
default options, so its times include keeping near-duplicates out of the batch.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import median
from typing import Annotated, Any

import numpy as np
import typer
from scipy.special import softmax

from tamis.learning.features.ngrams import ngram_counts
from tamis.learning.features.pool import Features, Pool, Words
from tamis.learning.model import Prediction
from tamis.learning.strategies.query import LanguageModels, Query
from tamis.learning.strategies.select import select
from tamis.learning.strategies.table import STRATEGIES
from tamis.learning.task import Array, Evidence, Labels, Passage, Rows, Task

WIDTH = 384
WORDS = 12
TASKS = {
    "class": Task("class", "classification", ("yes", "no")),
    "score": Task("score", "essay", scale=(0, 4)),
    "spans": Task("spans", "entities", ("PER", "LOC", "ORG")),
}

Cpu = Annotated[bool, typer.Option(help="Count processor time, for a busy machine.")]

app = typer.Typer(add_completion=False)


def synthetic_pool(items: int, rng: np.random.Generator) -> Pool:
    """Zipf-distributed words, and embeddings scattered around 100 topics."""
    vocabulary = np.array(
        ["".join(rng.choice(list("aeioubdklmnprst"), rng.integers(2, 9))) for _ in range(20_000)]
    )
    words = (rng.zipf(1.1, (items, WORDS)) - 1) % len(vocabulary)
    texts = [" ".join(vocabulary[row]) for row in words]
    topics = rng.standard_normal((100, WIDTH), np.float32) / 2 + 0.3
    embedding = np.empty((items, WIDTH), np.float16)
    for start in range(0, items, 10_000):
        block = embedding[start : start + 10_000]
        noise = rng.standard_normal(block.shape, np.float32)
        block[:] = topics[rng.integers(100, size=len(block))] + noise
    nothing = np.empty((items, 0), np.float32)
    spans = Words(np.arange(items + 1) * WORDS, np.zeros((items * WORDS, 2), np.int32), None)
    features = Features(np.arange(items), ngram_counts(texts), nothing, nothing, embedding, spans)
    return Pool(features, lambda ids: [Passage(texts[id_]) for id_ in ids])


def synthetic_prediction(pool: Pool, kind: str, rng: np.random.Generator) -> Prediction:
    items = len(pool)
    signal = pool.features.embedding[:, :8].astype(np.float32) @ rng.normal(0, 0.4, (8, 2))
    if kind == "class":
        p = softmax(signal, axis=1).astype(np.float32)
        return Prediction(p.argmax(axis=1), p.max(axis=1), p)
    if kind == "score":
        mean = 2 + signal[:, :1]
        p = softmax(-((np.arange(5) - mean[..., None]) ** 2), axis=-1).astype(np.float32)
        return Prediction(mean.round(), p.max(axis=(1, 2)), p, None, mean, np.full_like(mean, 0.6))
    p = softmax(2 * rng.standard_normal((items * WORDS, 7), np.float32), axis=1)
    return Prediction(np.empty(items, object), np.ones(items), p, np.arange(items + 1) * WORDS)


class FreeNetwork:
    """Gives random numbers in place of a network's, so that its passes cost nearly nothing."""

    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.rng = np.random.default_rng(0)

    def dropout_samples(self, pool: Pool, rows: Rows, passes: int, seed: int) -> Iterator[Array]:
        logits = np.log(self.prediction.probabilities[rows])
        for _ in range(passes):
            yield softmax(logits + self.rng.normal(0, 0.3, logits.shape), axis=-1)

    def gradient_variance(self, pool: Pool, rows: Rows, labels: Array, **_: bool) -> Array:
        return self.rng.random(len(rows))

    def training_dynamics(self) -> tuple[Rows, Array]:
        items = len(self.prediction.values)
        return np.arange(items), self.rng.random((3, items))


def query_for(pool: Pool, kind: str, labelled: int, size: int) -> Query:
    rng = np.random.default_rng(1)
    prediction = synthetic_prediction(pool, kind, rng)
    models = LanguageModels(
        lambda texts, _: rng.random((len(texts), 128)) * (rng.random((len(texts), 128)) < 0.15),
        lambda texts: rng.integers(1, 6, len(texts)),
    )
    evidence = Evidence(Labels(np.arange(labelled), prediction.values[:labelled]))
    candidates = np.arange(labelled, len(pool))
    return Query(TASKS[kind], pool, evidence, candidates, size, rng, None, prediction, {}, models)


def seconds(work: Callable[[], object], cpu: bool) -> float:
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    work()
    return clock() - start


def time_tamis(name: str, query: Query, cpu: bool) -> float:
    # A new pool each time, so that nothing cached on it is free.
    fresh = replace(query, pool=Pool(query.pool.features, query.pool.fetch))
    return seconds(lambda: select(name, fresh, {}), cpu)


def peer_strategies(query: Query) -> dict[str, Callable[[], Any]]:
    from skactiveml.base import SkactivemlClassifier
    from skactiveml.pool import Badge, ContrastiveAL, CoreSet

    assert query.pool_prediction is not None
    answered = query.evidence.answered
    probabilities = query.pool_prediction.probabilities
    by_length = {len(rows): probabilities[rows] for rows in (answered.rows, query.candidates)}

    class ReadyMade(SkactivemlClassifier):
        def fit(self, X: Array, y: Array, sample_weight: None = None) -> Any:
            return self

        def predict_proba(self, X: Array) -> Array:
            return by_length[len(X)].copy()

    x = query.pool.embedding(np.arange(len(query.pool)))
    y = np.full(len(x), np.nan)
    y[answered.rows] = answered.values
    given = {"clf": ReadyMade(), "fit_clf": False, "batch_size": query.size}
    return {
        "coreset-euclidean": lambda: CoreSet().query(x, y, batch_size=query.size),
        "badge": lambda: Badge().query(x, y, **given),
        "cal": lambda: ContrastiveAL({"n_neighbors": 10}).query(x, y, **given),
    }


@app.command()
def peer(
    items: int = 100_000, labelled: int = 500, size: int = 50, repeats: int = 5, cpu: Cpu = False
) -> None:
    """Compares coreset, BADGE and CAL with scikit-activeml's. Prints medians."""
    query = query_for(synthetic_pool(items, np.random.default_rng(0)), "class", labelled, size)
    print(f"{'strategy':20}{'Tamis':>9}{'peer':>9}{'speed-up':>10}  same picks")
    for name, theirs in peer_strategies(query).items():
        shared = len(np.intersect1d(select(name, query, {}).rows, theirs()))
        runs = [(time_tamis(name, query, cpu), seconds(theirs, cpu)) for _ in range(repeats)]
        ours, peers = map(median, zip(*runs, strict=True))
        same = "drawn at random" if name == "badge" else f"{shared} of {size}"
        print(f"{name:20}{ours:8.3f}s{peers:8.3f}s{peers / ours:9.1f}×  {same}")


@app.command("all")
def every_strategy(
    items: int = 100_000, labelled: int = 500, size: int = 50, only: str = "", cpu: Cpu = False
) -> None:
    """Times each strategy's first round and a later one, leaving out any network passes."""
    pool = synthetic_pool(items, np.random.default_rng(0))
    queries = {kind: query_for(pool, kind, labelled, size) for kind in TASKS}
    print(f"{'strategy':32}{'kind':7}{'first':>9}{'later':>9}")
    for name in only.split(",") if only else STRATEGIES:
        strategy = STRATEGIES[name]
        query = replace(queries[strategy.kinds[0]], memory={})
        if strategy.needs & {"dropout", "gradients", "dynamics"}:
            query = replace(query, model=FreeNetwork(query.pool_prediction))
        first, later = (time_tamis(name, query, cpu) for _ in range(2))
        print(f"{name:32}{query.task.kind:7}{first:8.3f}s{later:8.3f}s", flush=True)


if __name__ == "__main__":
    app()

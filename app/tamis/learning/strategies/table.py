"""Every strategy. Rows name their function, so that listing them imports no learning code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tamis.learning.options import Options
from tamis.learning.reach import DEEP_CAP
from tamis.learning.strategies import options as o
from tamis.learning.task import KindName

ALL_KINDS: tuple[KindName, ...] = ("class", "score", "spans")

FROM_LEARNER = frozenset({"probabilities", "dropout", "gradients", "dynamics"})
"""The needs that a learner must declare in its `gives`."""

_MANY_PASSES_CAP = 50_000

_ALPET = "Halitaj & Zubiaga (2025)"
_KOHL = "Kohl et al. (2024)"
_PELICON = "Pelicon et al. (2024)"
_BARBER = "Barber et al. (2025)"

_LOW = "Low (reads the predictions once)"
_MEDIUM = "Medium (reads every item’s features)"
_PER_PICK = "High (one pass over the candidates for each pick)"
_CLUSTERING = "High (clusters the candidates in every round)"
_CLUSTERING_ONCE = "Medium, after clustering once"


@dataclass(frozen=True)
class Strategy:
    name: str
    rule: str
    """`module:function` in this package. `function(query, **options)` returns rows, best first:
    an array, or an iterator that works out each pick only when it is read."""
    kinds: tuple[KindName, ...]
    summary: str
    cost: str
    needs: frozenset[str] = frozenset()
    options: type[Options] = o.StrategyOptions
    source: str = ""
    departures: str = ""
    cap: int = 0
    """How many candidates it ranks by default; 0 for all."""
    reads_all: bool = False
    """Whether the model reads every candidate, so that its `reach` applies."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Passed to the rule, where several rows share one."""
    aliases: tuple[str, ...] = ()


def _needs(words: str) -> frozenset[str]:
    return frozenset(words.split())


_METRICS = {"cosine": "cosine distance", "euclidean": "straight-line distance"}

_AVERAGE_DISTANCE = {
    "max": "Picks the items least like the labelled ones on average",
    "min": "Picks the items most like the labelled ones on average",
    "max-min": "Picks an unusual item, then a familiar one, in turn",
    "max-min-random": "Picks an unusual item, a familiar one and a random one, in turn",
}

_ROWS = (
    Strategy("random", "random:select", ALL_KINDS, "Picks at random.", "None"),
    Strategy(
        "near-boundary",
        "boundary:select",
        ("class",),
        "Picks the items on which the model’s choice is closest to changing.",
        _LOW,
        _needs("probabilities"),
        source="Tamis",
        departures="`breaking-ties`, measured at the model’s own thresholds, which favour rare "
        "labels.",
    ),
    Strategy(
        "likely-mislabelled",
        "mislabelled:select",
        ("class",),
        "Picks the items whose imported label looks wrong, and learns from each review.",
        _LOW,
        _needs("probabilities"),
        source="Tamis, after Northcutt et al. (2021)",
        departures="Ranks by out-of-fold disagreement with the given label, corrected by the "
        "outcomes of the reviews so far.",
        reads_all=True,
    ),
    Strategy(
        "uncertainty-per-word",
        "effort:select",
        ("spans",),
        "Picks the texts that teach the model most for each word read.",
        _LOW,
        _needs("probabilities"),
        source="Tamis, after Settles et al. (2008)",
        reads_all=True,
    ),
    Strategy(
        "breaking-ties",
        "uncertainty:breaking_ties",
        ("class", "spans"),
        "Picks the items where the model is torn between two labels.",
        _LOW,
        _needs("probabilities"),
        o.MinOverWords,
        f"{_ALPET}; {_KOHL}",
        reads_all=True,
        aliases=("margin",),
    ),
    Strategy(
        "least-confidence",
        "uncertainty:least_confidence",
        ("class", "spans"),
        "Picks the items where the model’s best guess is weakest.",
        _LOW,
        _needs("probabilities"),
        o.MinOverWords,
        f"{_ALPET}; {_KOHL}",
        reads_all=True,
    ),
    Strategy(
        "entropy",
        "uncertainty:entropy",
        ("class", "spans"),
        "Picks the items where the model’s guess is spread over many labels.",
        _LOW,
        _needs("probabilities"),
        o.MaxOverWords,
        f"{_ALPET}; {_KOHL}",
        reads_all=True,
    ),
    *(
        Strategy(
            f"avg-{phases}-{metric}",
            "average_distance:select",
            ALL_KINDS,
            f"{summary}, by {distance}.",
            _PER_PICK,
            _needs("embeddings"),
            source=_ALPET,
            departures="The turn carries over from one batch to the next." * ("-" in phases),
            cap=_MANY_PASSES_CAP,
            arguments={"phases": phases.split("-"), "metric": metric},
        )
        for phases, summary in _AVERAGE_DISTANCE.items()
        for metric, distance in _METRICS.items()
    ),
    *(
        Strategy(
            f"coreset-{metric}",
            "coreset:greedy",
            ALL_KINDS,
            f"Picks the items farthest from anything labelled or picked, by {distance}.",
            _MEDIUM,
            _needs("embeddings labels"),
            source=f"Sener & Savarese (2018); {_ALPET}",
            departures="Uses raw vectors. small-text, which the paper ran, normalises them, so "
            "that both metrics pick alike." * (metric == "euclidean"),
            arguments={"metric": metric},
        )
        for metric, distance in _METRICS.items()
    ),
    Strategy(
        "lightweight-coreset",
        "coreset:lightweight",
        ALL_KINDS,
        "Picks at random, but favours unusual items.",
        _MEDIUM,
        _needs("embeddings"),
        o.LightweightCoreset,
        f"Bachem et al. (2018); {_ALPET}",
        "Follows Bachem et al. Halitaj & Zubiaga describe k-means and farthest points, but ran "
        "small-text, which samples by angle: set `angle` for that.",
    ),
    Strategy(
        "anchor-subsampling",
        "anchors:select",
        ("class",),
        "Looks near examples of every label, which helps to find rare ones.",
        _MEDIUM,
        _needs("embeddings labels probabilities"),
        o.Anchors,
        f"Lesci & Vlachos (2024); {_ALPET}",
        "Scores only the fetched neighbours, as Lesci & Vlachos do, where Halitaj & Zubiaga "
        "describe scoring the whole pool. The subpool is ranked by entropy, and grows if it is "
        "smaller than the batch.",
    ),
    Strategy(
        "cal",
        "contrastive:select",
        ("class",),
        "Picks the items that the model judges differently from similar labelled ones.",
        "Medium (compares every item with every labelled one)",
        _needs("embeddings labels probabilities"),
        o.Contrastive,
        f"Margatina et al. (2021); {_ALPET}",
        "Neighbours are labelled items, as both papers say; small-text searches all items.",
        reads_all=True,
    ),
    Strategy(
        "alps",
        "clusters:alps",
        ALL_KINDS,
        "Picks a varied set by which words surprise a language model. Needs no labels.",
        "High at first (a language model reads each candidate once)",
        _needs("mlm"),
        source=f"Yuan et al. (2020); {_ALPET}",
        departures="Uses surprisal vectors. The “ALPS” figures of Halitaj & Zubiaga came from "
        "`embedding-kmeans`. At least one position of each text is sampled.",
        cap=10_000,
    ),
    Strategy(
        "embedding-kmeans",
        "clusters:embedding_kmeans",
        ALL_KINDS,
        "Sorts the items into groups and picks a typical one from each. Needs no labels.",
        _CLUSTERING,
        _needs("embeddings"),
        source=_ALPET,
        departures="Each centre takes the nearest item of its own cluster.",
        cap=_MANY_PASSES_CAP,
    ),
    Strategy(
        "typiclust",
        "clusters:typiclust",
        ALL_KINDS,
        "Picks typical items from the groups that have the fewest labels. Made for the start.",
        _CLUSTERING,
        _needs("embeddings"),
        o.Typicality,
        "Hacohen et al. (2022)",
        "Measures typicality over 5 neighbours, as scikit-activeml does. Forms at most 500 "
        "clusters, unless the batch is larger.",
        cap=20_000,
    ),
    Strategy(
        "tag-count",
        "tags:tag_count",
        ("spans",),
        "Picks the texts in which the model marks the most words.",
        _LOW,
        _needs("probabilities"),
        o.SumOverWords,
        _KOHL,
        "Counts words, as the released code does; the paper speaks of entities.",
        reads_all=True,
    ),
    Strategy(
        "round-robin-label",
        "tags:round_robin_label",
        ("spans",),
        "Picks a likely example of each type in turn, so that rare types come up.",
        _LOW,
        _needs("probabilities"),
        o.MeanOverWords,
        _KOHL,
        "The first tag of a batch moves on by one with each answer.",
        reads_all=True,
    ),
    Strategy(
        "fluctuation-history",
        "history:fluctuation_history",
        ("class", "spans"),
        "Picks the items on which the model is unsure and keeps wavering between rounds.",
        _LOW,
        _needs("history probabilities"),
        o.Fluctuation,
        _KOHL,
        "Also offered for classes.",
        reads_all=True,
    ),
    Strategy(
        "tag-flip",
        "history:tag_flip",
        ("class", "spans"),
        "Picks the items on which the model has changed its mind most often.",
        _LOW,
        _needs("history probabilities"),
        o.TagFlip,
        _KOHL,
        "Counts over all rounds, as the released code does; set `window` for the paper’s "
        "description. Also offered for classes.",
        reads_all=True,
    ),
    Strategy(
        "diversity",
        "diversity:diversity",
        ALL_KINDS,
        "Picks the items whose wording is least like any labelled item.",
        _MEDIUM,
        _needs("labels tfidf"),
        source=_KOHL,
        departures="TF-IDF covers character n-grams as well as words.",
        cap=100_000,
    ),
    Strategy(
        "representative-diversity",
        "diversity:representative_diversity",
        ALL_KINDS,
        "Picks the items whose wording is common in the pool but not yet labelled.",
        _MEDIUM,
        _needs("labels tfidf"),
        source=_KOHL,
        departures="TF-IDF covers character n-grams as well as words.",
    ),
    Strategy(
        "kmeans-centroids",
        "topics:kmeans_centroids",
        ALL_KINDS,
        "Finds the pool’s main topics and picks typical items from each in turn.",
        _CLUSTERING_ONCE,
        _needs("embeddings"),
        o.Centroids,
        _KOHL,
        "Starts nearest to each centre, as the paper says; set `farthest` for what its code "
        "does. Clusters are fitted on at most 10,000 items, and again if that sample can double.",
    ),
    Strategy(
        "representative-lc",
        "topics:representative_lc",
        ("class", "spans"),
        "Picks the model’s weakest guess from each of the pool’s main topics in turn.",
        _CLUSTERING_ONCE,
        _needs("embeddings probabilities"),
        o.MinOverWords,
        _KOHL,
        "Cycles through clusters, as the released code does, but those of `kmeans-centroids` "
        "rather than of word2vec sums. Also offered for classes.",
        reads_all=True,
    ),
    Strategy(
        "information-density",
        "diversity:information_density",
        ("class", "spans"),
        "Picks the items that the model is unsure of and that resemble many others.",
        _MEDIUM,
        _needs("embeddings probabilities"),
        o.MaxOverWords,
        _KOHL,
        "Also offered for classes.",
        reads_all=True,
    ),
    Strategy(
        "dbal",
        "dropout:dbal",
        ("class",),
        "Asks the network several times with parts switched off, and picks where it disagrees.",
        "Very high (10 network passes for each candidate)",
        _needs("dropout"),
        o.Dropout,
        f"Gal et al. (2017); {_PELICON}",
        "The variance is averaged over classes.",
        cap=5_000,
    ),
    Strategy(
        "vog",
        "dynamics:vog",
        ("class",),
        "Picks the items that the network found hardest to settle on while it trained.",
        "Very high (20 backward passes for each candidate)",
        _needs("gradients"),
        o.GradientVariance,
        f"Agarwal et al. (2022); {_PELICON}",
        "Averages variances, as Pelicon et al. do; `deviation` and `within_class` follow the code "
        "of Agarwal et al. Differentiates the given label’s logit, else the prediction’s.",
        cap=2_000,
    ),
    Strategy(
        "data-map",
        "dynamics:data_map_draw",
        ("class",),
        "Picks imported labels to review: three that were easy to learn for each unclear one.",
        "Low (reads what training recorded)",
        _needs("dynamics"),
        o.DataMapDraw,
        f"Swayamdipta et al. (2020); {_PELICON}",
        "The paper draws only its first set this way. Ambiguous items are the most variable "
        "third, and easy ones the most confident half of the rest.",
    ),
    Strategy(
        "badge",
        "badge:badge",
        ("class",),
        "Picks a varied set of items that would each change the model a lot.",
        _MEDIUM,
        _needs("embeddings probabilities"),
        source=f"Ash et al. (2020); {_PELICON}",
        departures="Starts from the largest gradient and uses gradients for two classes too, as "
        "Ash et al. do and small-text does not.",
        reads_all=True,
    ),
    Strategy(
        "gaussian-entropy",
        "uncertainty:gaussian_entropy",
        ("score",),
        "Picks the texts whose predicted score could most easily be another.",
        _LOW,
        _needs("probabilities"),
        o.Gaussian,
        _BARBER,
        "The end scores take the tails. Entropies are summed over traits.",
        reads_all=True,
    ),
    Strategy(
        "batchbald",
        "dropout:batchbald",
        ("class", "score"),
        "Picks a set that together settles the most of the network’s doubts.",
        "Very high (one network pass for each candidate, and 10 more for the most uncertain)",
        _needs("dropout probabilities"),
        o.BatchBald,
        f"Kirsch et al. (2019); {_BARBER}",
        "Ten passes hold at most ln 10 of information, so late gains tie; an item’s own score "
        "breaks ties. With several traits, each has its own joint and the gains are summed.",
        cap=DEEP_CAP,
    ),
    Strategy(
        "badge-regression",
        "badge:badge_regression",
        ("score",),
        "Picks a varied set of texts whose scores would each change the model a lot.",
        _MEDIUM,
        _needs("embeddings probabilities"),
        o.Gaussian,
        f"Ash et al. (2020); {_BARBER}",
        "The paper does not define its temporary class head. For prediction f, score k gets the "
        "logit (k·f − k²/2)/σ².",
        reads_all=True,
    ),
    Strategy(
        "genai-difficulty",
        "clusters:genai_difficulty",
        ("score",),
        "Asks an LLM which texts are hardest to score, and picks a varied set of those.",
        "Very high at first (one LLM call for each candidate)",
        _needs("embeddings llm"),
        source=_BARBER,
        departures="The paper gives neither model nor prompt. Ten texts are rated for each pick, "
        "from 500 to 2,560 in all; one with no usable rating comes last.",
        cap=2_560,
    ),
)


class _Table(dict[str, Strategy]):
    """Lists each strategy once, and also finds it by an alias."""

    def __missing__(self, name: str) -> Strategy:
        return _BY_ALIAS[name]

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in _BY_ALIAS


_BY_ALIAS = {alias: strategy for strategy in _ROWS for alias in strategy.aliases}

STRATEGIES = _Table({strategy.name: strategy for strategy in _ROWS})

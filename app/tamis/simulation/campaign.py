"""One simulated project: rounds of the live loop, answered from the label column."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np

from tamis.learning.evaluation.assessment import assess
from tamis.learning.evaluation.noise import flips
from tamis.learning.evaluation.profile import linguistic_profile
from tamis.learning.loop import Outcome, run_round
from tamis.learning.method import Method
from tamis.learning.model import Model
from tamis.learning.pipeline.denoising import no_reannotation, reannotation
from tamis.learning.strategies.query import LanguageModels, Memory, Query
from tamis.learning.strategies.select import select
from tamis.learning.task import Evidence, Labels, Progress, Rows, ignore_progress
from tamis.simulation.corpus import Corpus
from tamis.simulation.measures import measure
from tamis.simulation.plan import Arm, Plan
from tamis.simulation.results import Point, Result

_NO_ROWS = np.empty(0, np.int64)


def _compute(key: Any, compute: Callable[[], Any]) -> Any:
    return compute()


@dataclass(frozen=True)
class Networks:
    """What needs torch, handed in by the command or the worker."""

    language_models: LanguageModels | None = None
    tune: Callable[..., Sequence[tuple[dict[str, Any], float, bool]]] | None = None
    """As `tamis_workers.neural.tuning.tune`: (options, quality, pruned), best first."""


@dataclass(frozen=True)
class Setting:
    """All that a protocol is handed."""

    corpus: Corpus
    plan: Plan
    arm: Arm
    seed: int
    networks: Networks = field(default_factory=Networks)
    progress: Progress = ignore_progress
    shared: Callable[[Any, Callable[[], Any]], Any] = _compute
    """Computes a JSON value once for all the runs of a seed that ask for it by the same key."""


class Campaign:
    """Runs with one seed share their validation items and their first random batch."""

    def __init__(self, setting: Setting, *, train_on_given: bool = True) -> None:
        self.setting, self.corpus, self.plan = setting, setting.corpus, setting.plan
        self.method = setting.arm.method
        self.notes: dict[str, None] = {}
        self.training = self.answers(_NO_ROWS)
        self.share_done = 0.0
        corpus = self.corpus
        self._cost = corpus.words if self.plan.unit == "words" else np.ones_like(corpus.words)
        self._rng = np.random.default_rng([setting.seed, 0])
        self._memory: Memory = {}
        self._rounds = 0
        self._previous: Model | None = None
        self._old = corpus.truth.copy()
        if len(corpus.given):
            self._old[corpus.given.rows] = corpus.given.values

        order = self._rng.permutation(len(corpus.pool))
        validation, order = np.split(order, [self.plan.validation or 0])
        self.validation = Labels(validation, corpus.truth[validation])
        # Like a live project, one drawn wholly at random keeps no audit.
        self._audit_share = 0 if self.method.strategy == "random" else self.plan.audit_share
        order = order[~np.isin(corpus.copies[order], corpus.copies[validation])]
        self._reserve = self._within(order, self._audit_share * max(self.plan.budgets))
        self.audited = _NO_ROWS
        self._open = ~np.isin(corpus.copies, corpus.copies[np.append(validation, self._reserve)])
        self.given = corpus.given.take(self._open[corpus.given.rows])
        self._train_on_given = train_on_given

    def _within(self, rows: Rows, allowance: float) -> Rows:
        return rows[np.cumsum(self._cost[rows]) <= allowance + 1e-9]

    @property
    def picks(self) -> Rows:
        return self.training.rows

    @property
    def candidates(self) -> Rows:
        return np.flatnonzero(self._open)

    @property
    def spent(self) -> int:
        """On training labels."""
        return int(self._cost[self.picks].sum())

    def answers(self, rows: Rows) -> Labels:
        return Labels(rows, self.corpus.truth[rows])

    def label(self, rows: Rows, *, reviewed: bool = False) -> None:
        """`reviewed` rows get the right label even in an arm that keeps the old ones."""
        if reviewed or self.setting.arm.reannotate:
            self.training = reannotation(self.training, self.answers(rows))
        else:
            old = Labels(np.arange(len(self._old)), self._old)
            self.training = no_reannotation(self.training, old, rows)
        self._open[rows] = False

    def round(
        self, size: int, method: Method | None = None, evidence: Evidence | None = None
    ) -> Outcome:
        """With `evidence`, the round is apart from the campaign's line of models."""
        self._rounds += 1
        corpus, method, own = self.corpus, method or self.method, evidence is None
        seed = int(np.random.SeedSequence([self.setting.seed, self._rounds]).generate_state(1)[0])
        if evidence is None:
            evidence = Evidence(self.training, self.given)
        withheld = own and not self._train_on_given
        models = self.setting.networks.language_models or LanguageModels()
        outcome = run_round(
            corpus.task,
            corpus.pool,
            Evidence(evidence.answered) if withheld else evidence,
            self.candidates,
            method,
            size=0 if withheld else size,
            seed=seed,
            memory=self._memory,
            previous=self._previous if own else None,
            validation=self.validation,
            language_models=models,
            progress=self._progress,
        )
        if withheld:
            # The strategy still sees the given labels that the learner was denied.
            query = Query(
                *(corpus.task, corpus.pool, evidence, self.candidates, size),
                np.random.default_rng(seed),
                outcome.model,
                memory=self._memory,
                language_models=models,
                progress=self._progress,
            )
            picked = select(method.strategy, query, method.strategy_options)
            outcome = replace(outcome, selection=picked)
        self._progress(1, f"Round {self._rounds}")
        if own:
            self._previous = outcome.model
        if outcome.selection.note and len(self.picks):
            self.notes[outcome.selection.note] = None
        return outcome

    def _progress(self, share: float, step: str) -> None:
        self.setting.progress(self.share_done, step)

    def draw(self, size: int) -> Rows:
        """Random candidates. A round with no evidence trains nothing."""
        at_random = replace(self.method, strategy="random", strategy_options={})
        return self.round(size, at_random, Evidence()).selection.rows

    def reach(self, budgets: Sequence[int], batch: int) -> Iterator[tuple[int, Model | None]]:
        """Labels up to each budget in turn, and yields the model trained there."""
        allowances = [self._allowance(budget) for budget in budgets]
        queue: Rows | None = None
        for step, (budget, allowance) in enumerate(zip(budgets, allowances, strict=True)):
            while self.spent < allowance and self._open.any():
                self.share_done = self.spent / allowances[-1]
                amount, size = self._batch(allowance, batch)
                if queue is None:
                    at_random = self.method.strategy == "random"
                    queue = self.draw(size) if at_random else self.round(size).selection.rows
                # A batch holds at least one item, but never one that the budget cannot pay for.
                count = max(len(self._within(queue, amount)), 1)
                rows, queue = self._within(queue[:count], allowance - self.spent), None
                self.label(rows)
                if len(rows) < count or allowance - self.spent < self._cost.mean() - 1e-9:
                    break
            self.audited = self._within(self._reserve, self._audit_share * budget)
            later = allowances[step + 1 :]
            outcome = self.round(self._batch(later[0], batch)[1] if later else 0)
            queue = outcome.selection.rows if len(outcome.selection.rows) else None
            yield budget, outcome.model

    def _allowance(self, budget: int) -> int:
        audit = self._within(self._reserve, self._audit_share * budget)
        return budget - int(self._cost[audit].sum())

    def _batch(self, allowance: int, batch: int) -> tuple[int, int]:
        """What the next batch may cost, and how many items to ask for."""
        amount = max(allowance - self.spent, 0)
        # Random picks need no model, so after the shared first batch they go straight on.
        if self.method.strategy != "random" or not len(self.picks):
            amount = min(amount, batch)
        if self.plan.unit == "items":
            return amount, amount
        return amount, ceil(2 * amount / self._cost.mean())

    def point(self, budget: int, model: Model | None, rows: Rows | None = None) -> Point:
        """`rows` are those that the model learnt from, if not all the picks."""
        corpus = self.corpus
        trained = self.training if rows is None else self.answers(rows)
        figures, calibration = measure(corpus, model, trained)
        if model is None:
            self.notes[f"At {budget:,} there was too little to learn from."] = None
        read = np.append(trained.rows, self.audited)
        spent = {"items": len(read), "words": int(corpus.words[read].sum())}
        if len(corpus.given) and self.setting.arm.reannotate:
            figures["found"] = flips(self._old[read], corpus.truth[read])[0]
        if model and len(self.audited):
            everything = model.predict(corpus.pool, np.arange(len(corpus.pool)))
            truth, sample = corpus.truth[self.audited], everything.take(self.audited)
            audit = assess(corpus.task, truth, sample, self._rng, pool_values=everything.values)
            figures["audit_labels"] = audit.count
            if audit.estimate:
                figures |= {f"audit_{name}": v for name, v in vars(audit.estimate).items()}
        return Point(budget=budget, figures=spent | figures, calibration=calibration)

    def result(self, points: list[Point]) -> Result:
        corpus, changes = self.corpus, []
        if len(corpus.given) and self.plan.unit == "items":
            picks, batch = self.picks[self.plan.initial or 0 :], self.plan.batch or 1
            batches = (picks[start : start + batch] for start in range(0, len(picks), batch))
            changes = [flips(self._old[rows], corpus.truth[rows]) for rows in batches]
        return Result(
            points=points,
            picks=corpus.pool.ids[self.picks].tolist(),
            profile=linguistic_profile([text for text, _ in corpus.pool.passages(self.picks)]),
            flips=changes,
            notes=list(self.notes),
        )

    def finish(self) -> Result:
        """Spends the plan's budgets."""
        steps = self.reach(self.plan.budgets, self.plan.batch or 1)
        return self.result([self.point(budget, model) for budget, model in steps])


def run_plain(setting: Setting) -> Result:
    campaign = Campaign(setting)
    if setting.plan.initial:
        campaign.label(campaign.draw(setting.plan.initial))
    return campaign.finish()

"""The papers' protocols that are more than a plain campaign."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from tamis.errors import TamisError
from tamis.learning.learners.table import LEARNERS
from tamis.learning.pipeline.balance import multi_round_subsets, undersample
from tamis.learning.pipeline.duplicates import distinct_texts
from tamis.learning.task import Evidence, Rows
from tamis.simulation.campaign import Campaign, Setting
from tamis.simulation.recipes import arm_for
from tamis.simulation.results import Point, Result


def _averaged(points: Sequence[Point]) -> Point:
    figures = defaultdict(list)
    for point in points:
        for name, value in point.figures.items():
            figures[name].append(value)
    means = {name: float(np.mean(values)) for name, values in figures.items()}
    return points[0].model_copy(update={"figures": means})


def run_alpet(setting: Setting) -> Result:
    """Selects once, removes near-duplicates, balances, and trains on nested subsets.

    Budgets count items per class. All learners of a seed train on the same selection.
    """
    plan, corpus, arm = setting.plan, setting.corpus, setting.arm
    picker = arm_for(plan, plan.selector or arm.learner, arm.strategy)
    selecting = Campaign(replace(setting, arm=picker))
    picks = setting.shared(picker.model_dump(), lambda: _select_balanced(selecting).tolist())
    campaign = Campaign(setting)
    campaign.label(np.array(picks, np.int64))
    rng = np.random.default_rng([setting.seed, 1])
    rows = _distinct(campaign)
    fewest = _fewest(campaign, rows)
    # A selection that ran out of a class gives fewer groups, and at worst smaller subsets.
    sizes = {size: min(size, fewest) for size in plan.budgets}
    groups = min(max(fewest // max(plan.budgets), 1), plan.groups or 1)
    if fewest < (plan.groups or 1) * max(plan.budgets):
        note = f"Too few items of one class were picked: {groups} of {plan.groups} groups trained"
        campaign.notes[note + (", on smaller subsets." if fewest < max(plan.budgets) else ".")] = (
            None
        )
    subsets = [dict.fromkeys(sizes.values(), rows[:0])]
    if fewest:
        rows = rows[undersample(corpus.truth[rows], rng)]
        subsets = multi_round_subsets(corpus.truth[rows], rng, groups, list(sizes.values()))
    training = replace(arm.method, strategy="random", strategy_options={})
    points = []
    for step, (budget, size) in enumerate(sizes.items()):
        campaign.share_done = step / len(sizes)
        repeats = []
        for group in subsets:
            subset = rows[group[size]]
            model = campaign.round(0, training, Evidence(campaign.answers(subset))).model
            repeats.append(campaign.point(budget, model, subset))
        points.append(_averaged(repeats))
        points[-1].figures["queried"] = len(picks)
    return campaign.result(points)


def _distinct(campaign: Campaign) -> Rows:
    passages = campaign.corpus.pool.passages(campaign.picks)
    return campaign.picks[distinct_texts([passage.text for passage in passages])]


def _fewest(campaign: Campaign, rows: Rows) -> int:
    corpus = campaign.corpus
    return int(np.bincount(corpus.truth[rows], minlength=len(corpus.task.labels)).min())


def _select_balanced(campaign: Campaign) -> Rows:
    """Queries for the plan's rounds, and then until every class can fill the groups."""
    plan = campaign.plan
    batch, wanted = plan.batch or 1, (plan.groups or 1) * max(plan.budgets)
    if plan.initial:
        campaign.label(campaign.draw(plan.initial))
    while len(campaign.candidates) and (
        len(campaign.picks) < batch * (plan.rounds or 1)
        or _fewest(campaign, campaign.picks) < wanted
        or _fewest(campaign, _distinct(campaign)) < wanted
    ):
        at_random = campaign.method.strategy == "random"
        campaign.label(campaign.draw(batch) if at_random else campaign.round(batch).selection.rows)
    return campaign.picks


def run_pelicon(setting: Setting) -> Result:
    """Relabels a first set drawn from a data map, then grows it from the noisy pool."""
    campaign = Campaign(setting, train_on_given=False)
    size, method = setting.plan.initial or 0, setting.arm.method
    if "dynamics" in LEARNERS[method.learner].gives:
        options = {"skip_near_duplicates": False, "max_candidates": 0}
        mapping = replace(method, strategy="data-map", strategy_options=options)
        # Its own campaign, so that later rounds have the same seeds whichever run drew the map.
        first = Campaign(setting)
        key = [method.learner, dict(method.learner_options)]
        rows = setting.shared(key, lambda: first.round(size, mapping).selection.rows.tolist())
    else:
        rows = campaign.draw(size)
        note = f"“{method.learner}” keeps no training dynamics, so the first set is random."
        campaign.notes[note] = None
    campaign.label(np.array(rows, np.int64), reviewed=True)
    return campaign.finish()


def run_barber(setting: Setting) -> Result:
    """Each budget is a campaign of its own, run with each of the best tuned configurations."""
    plan, points = setting.plan, []
    rounds = 1 if setting.arm.strategy == "genai-difficulty" else plan.rounds or 1
    notes: dict[str, None] = {}
    for step, budget in enumerate(plan.budgets):
        stage = _stage(setting, step, len(plan.budgets))
        tried = []
        for options in _configurations(stage, budget):
            arm = setting.arm.model_copy(update={"learner_options": options})
            campaign = Campaign(replace(stage, arm=arm))
            campaign.label(campaign.draw(plan.initial or 0))
            batch = max(ceil((budget - campaign.spent) / rounds), 1)
            tried += [campaign.point(*reached) for reached in campaign.reach([budget], batch)]
            notes |= campaign.notes
        points.append(_averaged(tried))
        if len(tried) > 1:
            points[-1].figures["best"] = max(point.figures["metric"] for point in tried)
    campaign.notes = notes
    return campaign.result(points)


def _stage(setting: Setting, step: int, steps: int) -> Setting:
    return replace(
        setting, progress=lambda share, text: setting.progress((step + share) / steps, text)
    )


def _configurations(setting: Setting, budget: int) -> list[dict[str, Any]]:
    plan, arm, tune = setting.plan, setting.arm, setting.networks.tune
    if not plan.trials or not LEARNERS[arm.learner].deep:
        return [arm.learner_options]
    if tune is None:
        raise TamisError("Tuning is not available here. Set the number of trials to 0.")

    def search() -> list[dict[str, Any]]:
        campaign, corpus = Campaign(setting), setting.corpus
        evidence = Evidence(campaign.answers(campaign.draw(budget)))
        found = tune(
            *(corpus.task, corpus.pool, evidence, campaign.validation, arm.learner_options),
            plan.trials,
            lambda _, text: setting.progress(0, text),
            learner=arm.learner,
            seed=setting.seed,
        )
        return [options for options, _, _ in found[: plan.configurations]]

    return setting.shared([arm.learner, arm.learner_options, budget], search)

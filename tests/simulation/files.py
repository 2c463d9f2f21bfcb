"""Small made-up files that a quick learner can learn from n-grams alone."""

import json

import numpy as np

from tamis.simulation.plan import Plan
from tamis.simulation.workspace import prepare, run_one

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _vocabularies(count, size):
    rng = np.random.default_rng(0)
    return [["".join(rng.choice(_SYLLABLES, 3)) for _ in range(size)] for _ in range(count)]


def class_rows(size, shares=(0.5, 0.5), names=("calm", "rude"), noise=0.15):
    rng = np.random.default_rng(1)
    common, *own = _vocabularies(1 + len(shares), 25)
    for label in rng.choice(len(shares), size, p=shares):
        words = [*rng.choice(common, 5), *rng.choice(own[label], 2), *rng.choice(np.ravel(own), 1)]
        given = (label + (rng.random() < noise)) % len(shares)
        yield {"text": " ".join(words), "label": names[label], "given": names[given]}


def score_rows(size):
    rng = np.random.default_rng(2)
    plain, fine = _vocabularies(2, 40)
    for level in rng.normal(2, 1, size).clip(0, 4):
        words = [*rng.choice(plain, 8), *rng.choice(fine, rng.poisson(1 + 4 * level))]
        yield {"text": " ".join(words), "label": int(np.clip(round(rng.normal(level, 0.4)), 0, 4))}


def span_rows(size):
    rng = np.random.default_rng(3)
    plain, *names = _vocabularies(3, 60)
    for length in rng.integers(4, 14, size):
        text, spans = "", []
        for kind in rng.choice(3, length, p=(0.85, 0.14, 0.01)):
            word = str(rng.choice(names[kind - 1] if kind else plain))
            if kind:
                spans.append([len(text), len(text) + len(word), ("PER", "LOC")[kind - 1]])
            text += (word.title() if rng.random() < (0.7 if kind else 0.1) else word) + " "
        yield {"text": text.strip(), "label": spans}


def written(folder, rows, name="file.jsonl"):
    path = folder / name
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def prepared(folder, rows, **settings):
    return prepare(Plan.checked({"seeds": 1} | settings), written(folder, rows), folder / "out")


def finished(folder, rows, networks=None, **settings):
    simulation = prepared(folder, rows, **settings)
    for run in simulation.pending():
        run_one(simulation, run.key, networks=networks)
    return simulation


def results(simulation):
    """Those of the first seed, by the arm's name."""
    runs = simulation.manifest.runs
    return {run.arm.name: simulation.result(run) for run in runs if run.seed == 0}

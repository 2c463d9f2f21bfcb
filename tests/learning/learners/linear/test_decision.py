import numpy as np
from scipy.special import expit
from sklearn.metrics import f1_score

from tamis.learning.learners.linear.decision import Decision


def test_thresholds_come_close_to_the_best_in_hindsight():
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(-3.5, 1.5, 20_000))
    truth = rng.random(len(chance)) < chance
    probabilities = np.stack([1 - chance, chance])
    decision = Decision.for_macro_f1(probabilities, np.array([True, True]))
    score = f1_score(truth, decision.utilities(probabilities).argmax(axis=0), average="macro")
    scores = [f1_score(truth, chance > t, average="macro") for t in (0.1, 0.15, 0.2, 0.25, 0.5)]
    assert score > max(scores) - 0.005 > scores[-1] + 0.03
